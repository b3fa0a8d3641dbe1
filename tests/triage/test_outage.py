import pytest

from agent.triage.outage import find_outage


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("requests.exceptions.ConnectionError: HTTPSConnectionPool(host='a', port=443): Max retries", "network"),
        ('api_test.go:9: Get "http://a": dial tcp: lookup a: no such host', "network"),
        ("Error: read ECONNRESET", "network"),
        ("urllib.error.HTTPError: HTTP Error 503: Service Unavailable", "network"),
        ('called `Result::unwrap()` on an `Err` value: Os { code: 28, message: "No space left on device" }', "disk"),
        ("403 API rate limit exceeded for installation", "rate limit"),
        ("toomanyrequests: You have reached your pull rate limit", "rate limit"),
        ("##[error]The runner has received a shutdown signal.", "runner"),
    ],
)
def test_an_error_of_the_surroundings_is_certain(text, cause):
    outage = find_outage(f"something failed\n{text}")
    assert (outage.cause, outage.line, outage.certain) == (cause, text, True)


@pytest.mark.parametrize(
    "text",
    [
        "AssertionError: assert 'Connection refused' == 'ok'",
        "AssertionError: the texts differ\n- No space left on device",
        "Failed: DID NOT RAISE <class 'ConnectionError'>",
        'got "ok", want "too many requests"',
        "WARNING: Retrying after connection reset",
    ],
)
def test_the_same_words_as_data_are_only_a_hint(text):
    assert not find_outage(text).certain


@pytest.mark.parametrize(
    "text", ["", "assert 503 == 200", "KeyError: 'rate_limit'", "TimeoutError", "test_network.py:429: in test_disk"]
)
def test_ordinary_failures_show_none(text):
    assert find_outage(text) is None
