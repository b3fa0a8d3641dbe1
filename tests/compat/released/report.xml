<testsuite><testcase name="a"/><testcase name="b"><failure message="error: 1 != 2"/></testcase></testsuite>
