headroom_add_library(headroom_reports)
target_include_directories(headroom_reports SYSTEM PRIVATE ${HEADROOM_PROTOZERO_DIR} ${HEADROOM_FLATBUFFERS_DIR})
target_link_libraries(headroom_reports
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::headers nlohmann_json::nlohmann_json PkgConfig::HeadroomElf
          PkgConfig::HeadroomRe2 pugixml::pugixml ${HEADROOM_SQLITE_TARGET})
headroom_embed(headroom_reports python/sitecustomize.py python/headroom_imports.py
  inductor/headroom_inductor.py vela/headroom_vela.py
  PACKAGES python/headroom_build torch/python/headroom_torch xla/python/headroom_jax)
