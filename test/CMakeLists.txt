ferry_add_lit_suite(core ferry ferry-opt)
