import pytest

from agent.domain.proof import Check
from agent.proof.casts import added_casts, without_casts
from gates.change import Change
from tests.support.proving import BASE, prove, said
from tests.support.toolchains import install_node_modules, require


def casts(path, old, new):
    return added_casts(Change.from_contents({path: old}, {path: new}).files)


@pytest.mark.parametrize(
    ("path", "plain", "cast"),
    [
        ("a.ts", "f(x.y)", "f(x!.y)"),
        ("a.ts", "f(x)", "f(x as unknown as T)"),
        ("a.ts", "f(x)", "f(<any>x)"),
        ("a.py", "f(g(x))", "f(typing.cast('T', g(x)))"),
        ("a.kt", "val a = x.y", "val a = x!!.y"),
        ("a.cs", "var a = x.y;", "var a = x!.y;"),
    ],
)
def test_a_new_cast_is_found_and_taken_out(path, plain, cast):
    assert without_casts(cast.encode(), casts(path, plain, cast)) == plain.encode()


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.ts", "f([1])", "f([1] as const, !x, y satisfies T)"),
        ("a.ts", "f(<T>x)", "f(\n  x as T\n)"),
        ("a.ts", "f(a!)", "g(renamed!)"),
        ("a.py", "f(x)", "f(column.cast(x, Integer))"),
    ],
)
def test_what_is_no_new_cast(path, old, new):
    assert casts(path, old, new) == []


@pytest.mark.slow
@pytest.mark.parametrize(("fix", "is_proven"), [("name!.length", False), ("(name ?? ('' as string)).length", True)])
def test_a_cast_refuses_only_if_the_check_needs_it(project, fix, is_proven):
    require("node", "npm")
    install_node_modules(project.root)
    source = "export const size = (name?: string) => %s\n"
    base = BASE | {".gitignore": "node_modules\n", "a.ts": source % "name.length"}
    check = Check(command="node_modules/.bin/tsc --strict --noEmit --skipLibCheck --lib es5 --typeRoots none a.ts")
    proof = prove(project, {"a.ts": source % fix}, base=base, kind="red_check", claim={"check": check})
    assert (proof.proven, "a.ts:1 silences the checker" in said(proof)) == (is_proven, not is_proven), said(proof)
