target_sources(breakeven_peers PRIVATE paths.cpp)
