from agent.index.locate import locate
from agent.pipeline.likely import likely_code, likely_tests
from tests.tools.conftest import hands  # noqa: F401

FILES = {
    "lib/reply.js": "function redirect(url) {\n  function redirectBody() {\n    return url\n  }\n}\n",
    "test/app.js": "require('../lib/reply')\nit('starts', () => {})\n",
    "test/res.redirect.js": "require('../lib/reply')\nit('has a redirect body', () => {})\n",
}


def test_the_tasks_own_test_comes_first_and_no_line_is_shown_twice(hands):  # noqa: F811
    context = hands(FILES).toolbox.context
    hits = locate(context.working_copy.index, "The redirect body is empty")
    assert likely_tests(context, hits) == ["test/res.redirect.js", "test/app.js"]
    assert likely_code(context, hits).count("lib/reply.js, lines") == 1
