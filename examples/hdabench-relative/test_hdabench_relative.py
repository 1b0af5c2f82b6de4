import hdabench


def test_conforms():
    hdabench.assert_conforms("relative")
