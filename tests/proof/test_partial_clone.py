from types import SimpleNamespace

from agent.domain.proof import ProofKind
from agent.proof.claim import Claim
from tests.support.proving import BASE, open_prover


def test_the_proof_fetches_the_old_files_that_a_partial_clone_lacks(project, tmp_path):
    before = project.commit(BASE | {"README.md": "Old."})
    after = project.commit({"README.md": "New."})
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "--quiet", "--filter=blob:none", project.root.as_uri(), str(tmp_path / "partial"))

    with open_prover(SimpleNamespace(root=tmp_path / "partial"), after) as prover:
        assert prover.prove(Claim(before, after, ProofKind.DOCS), seconds=60).proven
