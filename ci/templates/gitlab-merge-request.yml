# Include from .gitlab-ci.yml. Set the variable HEADROOM_DEB to the URL of a Headroom package, and
# replace the line that installs your models' own requirements.
headroom:
  image: python:3.12-bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - curl --fail --location --output /tmp/headroom.deb "$HEADROOM_DEB"
    - apt-get update && apt-get install -y /tmp/headroom.deb
    - pip install -r requirements.txt
  script:
    - headroom run expectations --exclude-tag nightly --jobs "$(nproc)" --out results --keep none
  # For an intended change: headroom accept --from results/results.json
  artifacts:
    when: always
    expose_as: Headroom
    paths: [results/]
    reports:
      junit: results/junit.xml
