# find_package(Headroom) gives the program as Headroom::headroom, and headroom_add_tests().
include("${CMAKE_CURRENT_LIST_DIR}/HeadroomTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/HeadroomAddTests.cmake")
