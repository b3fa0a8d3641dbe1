import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from agent.cli.main import main
from tests.support.messages import KEY
from tests.support.scripts import GIVE_UP, Dial
from tests.support.solving import solve_in


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.spans += [span for each in sent.resource_spans for span in each.scope_spans[0].spans]
        self.server.seen.add((self.path, self.headers["x-team"]))
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector():
    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        server.spans, server.seen, server.status = [], set(), 200
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("content", [True, False])
def test_a_run_arrives_as_one_tree_of_redacted_spans(project, collector, monkeypatch, content):
    project.commit(Dial.FILES)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=blue")
    script = Dial.script(coder=[GIVE_UP])
    solve_in(project, f"{Dial.ISSUE} {KEY}", script, otlp_endpoint=collector.url, otlp_content=content)
    spans = {span.name: span for span in collector.spans}
    assert collector.seen == {("/v1/traces", "blue")}
    assert len({span.trace_id for span in collector.spans}) == 1
    assert spans["execute_tool give_up"].parent_span_id == spans["code"].span_id
    assert spans["code"].parent_span_id == spans["darner run"].span_id
    chat = next(span for span in collector.spans if span.name.startswith("chat "))
    facts = {each.key: each.value.string_value for each in chat.attributes}
    assert (chat.kind, facts["gen_ai.provider.name"]) == (chat.SPAN_KIND_CLIENT, "anthropic")
    everything = str(collector.spans)
    assert (KEY in everything, "wrong word" in everything) == (False, content)


def test_a_collector_that_refuses_does_not_cost_the_run(project, collector):
    project.commit(Dial.FILES)
    collector.status = 401
    solved = solve_in(project, Dial.ISSUE, Dial.script(coder=[GIVE_UP]), otlp_endpoint=collector.url)
    assert (solved.result.outcome, len(solved.notices("telemetry"))) == ("gave_up", 1)


def test_a_journal_can_be_sent_afterwards(journal_of, collector):
    assert main(["trace", str(journal_of(40)), "--otlp", collector.url]) == 0
    assert sum(span.name == "chat a-model" for span in collector.spans) == 40
