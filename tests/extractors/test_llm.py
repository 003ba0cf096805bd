"""The language model's error paths, against a scripted server on loopback."""

import json
import os
import subprocess
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import BOOT, CLOGS, LOAFER, cli, feed, free_port, row

from avepipe import InputError, Labelled, Product, load_schema
from avepipe.config import Llm
from avepipe.core.products import Failed
from avepipe.extractors.llm.client import MOST_FAILURES
from avepipe.extractors.llm.extractor import DROPPED, LlmExtractor
from avepipe.io.yaml_files import load_config

KEY = "dummy-key-123"
SCHEMA = {"attributes": {"Brand": "who makes it", "Color": {"values": {"Red": ["burgundy"]}}}}


def said(content, finish_reason="stop", **more):
    text = content if isinstance(content, str | None) else json.dumps(content)
    choice = {"message": {"content": text, **more}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}


@pytest.fixture
def server(monkeypatch, tmp_path):
    """`script` gives the replies to each title in turn, and then the last one again."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            replies = http.script[json.loads(request["messages"][-1]["content"])["title"]]
            status, body = replies.pop(0) if len(replies) > 1 else replies[0]
            http.requests.append(request)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.requests, http.url = [], f"http://127.0.0.1:{http.server_port}/v1"
        threading.Thread(target=http.serve_forever).start()
        yield http
        http.shutdown()


def extractor(server, examples=()):
    settings = Llm(name="m", url=server.url, concurrency=1, retries=2, examples=1)
    return LlmExtractor(settings, load_schema(SCHEMA), {"Shoes": ["Brand", "Color"]}, examples)


def extract(llm, titles):
    return llm.extract([Product("Shoes", title) for title in titles])


def test_answers_are_tied_to_the_text_or_a_list(server):
    answers = {"Brand": ["KESTROV", "Invented"], "Color": ["Red", "Milford"], "Price": ["10"]}
    server.script = {LOAFER: [(429, {}), said(answers)]}
    (values,) = extract(llm := extractor(server), [LOAFER])
    assert [(v.value, v.start, v.normalized) for v in values] == [
        ("Burgundy", LOAFER.index("Burgundy"), "Red"),
        ("Kestrov", 0, "Kestrov"),
    ]
    assert llm.losses == Counter({DROPPED: 3})
    shape = server.requests[0]["response_format"]["json_schema"]["schema"]
    assert shape["properties"]["Color"]["items"]["enum"] == ["Red"]
    assert "who makes it" in server.requests[0]["messages"][0]["content"]


def test_an_answer_that_the_text_denies_is_dropped(server):
    title = "Insoles for Kestrov Loafers, not Burgundy"
    server.script = {title: [said({"Brand": ["Kestrov"], "Color": ["Red"]})]}
    assert extract(extractor(server), [title]) == [[]]


def test_a_bad_reply_costs_one_row(server):
    server.script = {
        "refused": [said(None, refusal="No.")],
        "cut": [said('{"Brand": ["cu', "length")],
        "prose": [said("Sure! The brand is prose.")],
        "long": [(400, {"error": {"message": "too long"}})],
        "fatal": [(500, {})],
        "odd": [(200, {"choices": []})],
        CLOGS: [said({"Brand": ["Pavio"]})],
    }
    *failed, sound = extract(extractor(server), server.script)
    assert all(isinstance(values, Failed) for values in failed)
    assert [value.value for value in sound] == ["Pavio"]


def test_a_stopped_run_resumes_and_the_key_goes_nowhere(server, tmp_path):
    denied = 401, {"error": {"message": f"Bad key {KEY}"}}
    server.script = {CLOGS: [said({"Brand": ["Pavio"]})], BOOT: [denied, said({})]}
    with pytest.raises(InputError, match="Bad key") as error:
        extract(extractor(server), [CLOGS, BOOT])
    assert KEY not in str(error.value)
    assert [len(values) for values in extract(extractor(server), [CLOGS, BOOT])] == [1, 0]
    assert len(server.requests) == 3
    assert KEY.encode() not in (tmp_path / "cache/avepipe/llm.sqlite").read_bytes()


def test_the_nearest_checked_row_is_the_example(server):
    titles = {"Pavio Harbor Clogs Tan": True, CLOGS + "!": False, BOOT: True, "Pavio Harbor": True}
    rows = [Labelled(Product("Shoes", title), {}, checked=is_) for title, is_ in titles.items()]
    server.script = {"Pavio Harbor Clogs Tan 6": [said({})]}
    extract(extractor(server, rows), server.script)
    (example,) = server.requests[0]["messages"][1:-1:2]
    assert json.loads(example["content"])["title"] == "Pavio Harbor Clogs Tan"


def test_evaluate_scores_it_and_there_is_no_default_endpoint(capsys, server, tmp_path):
    labels = feed(tmp_path, [row("1", CLOGS, attributes={"Brand": "Pavio", "Color": "Olive"})])
    server.script = {CLOGS: [said({"Brand": ["Pavio"], "Color": []})]}
    command = ["evaluate", "--labels", labels, "--llm", "m"]
    assert "no default endpoint" in cli(capsys, *command)[1]
    status, printed = cli(capsys, *command, "--llm-url", server.url)
    assert (status, "66.67" in printed, "read 7 tokens and wrote 2" in printed) == (0, True, True)


@pytest.mark.skipif("AVEPIPE_TEST_GGUF" not in os.environ, reason="needs llama.cpp and a model")
def test_a_real_server_takes_the_format_and_its_answers_stand_in_the_text(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    flags = ["--model", os.environ["AVEPIPE_TEST_GGUF"], "--host", "127.0.0.1", "--threads", "1"]
    process = subprocess.Popen(["llama-server", *flags, "--port", str(port := free_port())])
    try:  # the client retries until the server is up
        settings = Llm(name="m", url=f"http://127.0.0.1:{port}/v1")
        example = Labelled(Product("Shoes", BOOT), {"Brand": ["Velloro"]})
        llm = LlmExtractor(settings, load_schema(SCHEMA), {"Shoes": ["Brand", "Color"]}, [example])
        found = extract(llm, [LOAFER, CLOGS])
    finally:
        process.kill()
        process.wait()
    assert not any(isinstance(values, Failed) for values in found)
    brands = [v for values in found for v in values if v.attribute == "Brand"]
    assert brands
    assert all(v.value in (LOAFER[v.start : v.end], CLOGS[v.start : v.end]) for v in brands)


def test_only_usable_replies_are_kept(server):
    thought = said('<think>It is {"no": 1}.</think> {"Brand": ["Pavio"]}')
    server.script = {CLOGS: [said(""), said("{", "length"), (200, thought[1] | {"usage": {}})]}
    found = [extract(extractor(server), [CLOGS])[0] for _ in range(4)]
    assert [getattr(values, "reason", len(values)) for values in found] == [
        "empty",
        "cut off",
        1,
        1,
    ]
    assert len(server.requests) == 3


def test_a_server_that_refuses_all_is_not_sent_all(server):
    server.script = {f"Clogs {n}": [(400, {"error": {"message": "no format"}})] for n in range(99)}
    with pytest.raises(InputError, match="no format"):
        extract(extractor(server), server.script)
    assert len(server.requests) == MOST_FAILURES


def test_a_request_has_a_cap_its_options_and_no_quotation_mark_in_an_enum(server, tmp_path):
    (tmp_path / "c.yaml").write_text("llm: {max_tokens: 99, options: {temperature: 0, think: no}}")
    settings = load_config(tmp_path / "c.yaml", llm={"name": "m", "url": server.url}).llm
    schema = load_schema({"attributes": {"Screen": {"values": ['15.6"', '14"']}}})
    server.script = {'Laptop 15.6"': [said({"Screen": ['15.6"']})]}
    (values,) = extract(LlmExtractor(settings, schema, {"Shoes": ["Screen"]}), server.script)
    assert [value.normalized for value in values] == ['15.6"']
    (request,) = server.requests
    assert "enum" not in str(request["response_format"])
    assert [request[key] for key in ("max_completion_tokens", "temperature", "think")] == [
        99, 0, False
    ]  # fmt: skip


def test_evaluate_gives_no_score_when_replies_are_lost(capsys, server, tmp_path):
    rows = [row(title, title, attributes={"Brand": "Pavio"}) for title in (CLOGS, BOOT)]
    server.script = {CLOGS: [said({"Brand": ["Pavio"]})], BOOT: [(400, {})]}
    flags = ["--labels", feed(tmp_path, rows), "--llm", "m", "--llm-url", server.url]
    status, printed = cli(capsys, "evaluate", *flags)
    assert (status, "1 of 2 products could not be read" in printed) == (2, True)
