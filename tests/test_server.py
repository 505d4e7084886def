"""The server's routes, its limits and how it stops."""

import asyncio
import json
import os
import shutil
import signal
import socket
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from http.client import HTTPResponse

import pytest

import tenor
from tenor.server import middleware
from tenor.server.schemas import AnalyzeReply, Opinion, OpinionResult, Result, Sentence
from tests.conftest import OURS
from tests.docs import page, run_examples
from tests.serving import request_head, served
from tests.test_api import TEXTS
from tests.test_second import SURE, facts

JSON = {"Content-Type": "application/json"}
REVIEW = "Wonderful hotel 😀, we loved it. The shower was broken. Highly recommended!"
COSTLY = """
import pathlib, time

def label(texts):
    with open("sent", "a") as file:
        file.writelines(text + "\\n" for text in texts)
    while "10" in texts[0] and len(texts) == 1 and not pathlib.Path("go").exists():
        time.sleep(0.01)
    if "flaky" in texts[0] and not pathlib.Path("go").exists():
        raise RuntimeError(texts[0])
    return ["negative"] * len(texts)
"""


@pytest.fixture(scope="module")
def server():
    with served("--log-requests") as running:
        yield running


@pytest.fixture
def costly(tmp_path):
    (tmp_path / "costly.py").write_text(COSTLY)
    (tmp_path / "sent").touch()
    words = "--second", "python:costly:label", "--cache", "none", "--concurrency", 4, "--max-calls", 5
    with served(*words, folder=tmp_path) as running:
        yield running


def reply_on(line):
    reply = HTTPResponse(line)
    reply.begin()
    return reply.status, reply.read()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("count", [0, 1, 64, 65, 8192, 8193, 20_000])
def test_a_batch_of_any_size_gets_the_library_s_answers(server, count):
    texts = ([REVIEW, "", None, "Das ist überhaupt nicht gut", 5, 4.5, *TEXTS[:9]] * count)[:count]
    assert server.score(texts) == tenor.score(texts).to_pylist()


def test_the_command_and_the_server_give_the_library_s_answers(ten_thousand, score):
    texts, path, expected = ten_thousand
    run = score(json.dumps(texts), "--model", path, "--to", "json", name="a.json")
    assert [{name: row[name] for name in OURS} for row in json.loads(run.out)] == expected
    with served("--model", path) as server:
        assert server.score(texts) == expected
        assert [server.score([text])[0] for text in texts[:200]] == expected[:200]


def test_the_command_and_the_server_give_the_library_s_opinions(ten_thousand, score):
    texts, path, _ = ten_thousand
    expected = tenor.load(path).score_opinions(texts).to_pylist()
    run = score(json.dumps(texts), "--model", path, "--opinions", "--to", "json", name="a.json")
    assert json.loads(run.out) == expected
    with served("--model", path) as server:
        assert server.post("/score", json={"texts": texts, "opinions": True}).json() == {"results": expected}
    assert OpinionResult.model_fields.keys() == expected[0].keys()


def test_analyze_lists_opinions_on_request(server):
    opinions = [asdict(opinion) for opinion in tenor.analyze(REVIEW).opinions]
    assert server.post("/analyze", json={"text": REVIEW, "opinions": True}).json()["opinions"] == opinions
    assert Opinion.model_fields.keys() == opinions[0].keys()
    assert server.post("/score", json={"texts": [], "opinions": True}).json() == {"results": []}
    assert server.post("/score", json={"texts": [], "opinions": "no"}).status_code == 422


def test_what_python_and_javascript_really_send(server):
    texts = [float("nan"), "Love it \ud83d", 10**30]
    body = b"\xef\xbb\xbf" + json.dumps({"texts": texts}).encode()
    reply = server.post("/score", content=body, headers={"Content-Type": "Application/JSON; charset=utf-8"})
    assert reply.json() == {"results": tenor.score(texts).to_pylist()}
    reply = server.post("/analyze", content=json.dumps({"text": texts[1]}), headers=JSON)
    assert reply.json() == asdict(tenor.analyze(texts[1]))


def test_java_s_offer_of_http_2_is_declined(server):
    body = json.dumps({"texts": [SURE]}).encode()
    offer = "Connection: Upgrade, HTTP2-Settings\r\nHTTP2-Settings: AAEAAEAA\r\nUpgrade: h2c\r\n"
    expected = 200, server.post("/score", content=body, headers=JSON).content
    with server.begin(len(body), body, offer) as line:
        assert reply_on(line) == expected
    with server.begin(len(body), body) as line:  # and where it is not a connection's first request
        assert reply_on(line) == expected
        line.sendall(request_head(len(body), offer) + body)
        assert reply_on(line) == expected


def test_analyze_and_modes(server):
    assert server.post("/analyze", json={"text": REVIEW}).json() == asdict(tenor.analyze(REVIEW))
    assert server.post("/analyze", json={"text": None}).json()["note"] == "empty"
    assert server.post("/analyze", json={"text": REVIEW, "mode": "careful"}).json()["stage"] == "careful"
    assert server.score([REVIEW], mode="careful") == tenor.score([REVIEW], "careful").to_pylist()


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on the PATH")
def test_the_docs_examples(server, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert run_examples(page("server.md").replace(":8000", f":{server.port}"), cli) == 4


def test_health_model_and_schema(server):
    assert server.get("/health").json() == {"status": "ok"}
    assert (server.head("/health").status_code, server.post("/health").status_code) == (200, 405)
    facts = server.get("/model").json()
    assert (facts["card"], facts["stages"], facts["second"]) == (tenor.load().card, ["fast", "careful"], None)
    schema = server.get("/openapi.json").json()
    assert list(schema["paths"]) == ["/score", "/analyze", "/health", "/model"]
    assert list(schema["components"]["schemas"]["Result"]["properties"]) == list(Result.model_fields) == OURS
    assert list(AnalyzeReply.model_fields) == ["warnings", *tenor.Review.__slots__, "opinions"]
    assert tuple(Sentence.model_fields) == tenor.Sentence.__slots__


def test_the_docs_work_in_a_browser_without_the_internet(server, chromium):
    page, asked = chromium.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{server.base_url}/docs")
    page.get_by_text("Score a batch of reviews").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/score") as reply:
        page.get_by_role("button", name="Execute").click()
    assert [row["sentiment"] for row in reply.value.json()["results"]] == ["positive", "negative"]
    assert [url for url in asked if not url.startswith((str(server.base_url), "data:"))] == []


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/score", b"", 400, "not valid JSON"),
        ("/score", b'{"texts": ["a",]}', 400, "line 1 column"),
        ("/score", '{"texts": ["café"]}'.encode("cp1252"), 400, "UTF-8"),
        ("/score", b"[" * 500_000, 400, "nested"),
        ("/score", b'["a"]', 422, '"texts"'),
        ("/score", b'{"text": "a"}', 422, '"texts"'),
        ("/score", b'{"texts": "a"}', 422, "array"),
        ("/score", b'{"texts": ["a", ["b"]]}', 422, "texts[1]"),
        ("/score", b'{"texts": [true]}', 422, "texts[0]"),
        ("/score", b'{"texts": [], "mode": "quick"}', 422, "'careful'"),
        ("/score", b'{"texts": [], "mode": "\\ud83d"}', 422, "mode"),
        ("/score", b'{"texts": [], "\\ud83dmood": 1}', 422, "mood"),
        ("/score", b'{"texts": [%s0]}' % (b"0," * 1_000_000), 413, "1,000,000"),
        ("/score", b'{"texts": [%s0]}' % (b"[]," * 10_000_000), 413, "1,000,000"),
        ("/analyze", b'{"text": {}}', 422, "an object"),
        ("/analyze", b'{"text": "%s"}' % (b"a" * 1_000_001), 413, "/score"),
        ("/health", b"{}", 405, "Method"),
        ("/scores", b"{}", 404, "Not Found"),
    ],
    ids=range(18),
)
def test_bad_requests_name_the_cause(server, path, body, status, cause):
    reply = server.post(path, content=body, headers=JSON)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True)


def test_commas_inside_texts_are_not_values(server):
    assert [row["sentiment_note"] for row in server.score(['a,"[' * 3_000_000, "Good"])] == ["too_long", None]


def test_a_web_page_cannot_use_a_server_that_has_no_token(server):
    for headers, status in (
        ({"Content-Type": "text/plain"}, 415),
        ({}, 415),
        (JSON | {"Content-Encoding": "gzip"}, 415),
        (JSON | {"Host": "shop.example"}, 403),
        (JSON | {"Host": "localhost.shop.example:80"}, 403),
        (JSON | {"Host": "LOCALHOST:80"}, 200),
        (JSON | {"Host": "[::1]:80"}, 200),
    ):
        assert server.post("/score", content=b'{"texts": []}', headers=headers).status_code == status


def test_a_large_body_is_refused_before_it_is_read(server):
    for more in ("", "Expect: 100-continue\r\n"):
        with server.begin(32_000_001, more=more) as line:
            status, body = reply_on(line)
            assert (status, b"32 MB" in body) == (413, True)
    assert server.post("/score", content=b'{"texts": []}'.ljust(32_000_000), headers=JSON).status_code == 200
    unannounced = (b" " * 1_000_000 for _ in range(40))
    assert server.post("/score", content=unannounced, headers=JSON).status_code == 413
    # This client sends all before it reads, and asks for the connection to be closed.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="413"):
        opener.open(urllib.request.Request(f"{server.base_url}/score", bytes(40_000_000), JSON))


def test_endless_headers_are_refused(server):
    with socket.create_connection(("127.0.0.1", server.port), 60) as line:
        line.sendall(b"GET /health HTTP/1.1\r\nX: ".ljust(65_537, b"a"))
        assert reply_on(line) == (400, b"Invalid HTTP request received.")


def test_no_review_is_logged(server):
    server.post("/score?text=secret", json={"texts": ["secret"]})
    server.post("/score", content=b'{"texts": secret', headers=JSON)
    server.get("/secret")
    server.begin(100, b'{"texts": ["secret').close()
    wait_until(lambda: "GET (other) 404" in server.log and "POST /score 0" in server.log)
    assert "secret" not in server.log and "Error" not in server.log


def test_a_token_is_needed_beyond_loopback(cli, monkeypatch):
    monkeypatch.setenv("TENOR_TOKEN", " ")
    assert "TENOR_TOKEN" in cli("serve", "--host", "0.0.0.0", "--port", 0).error
    assert "ASCII" in cli("serve", "--token", "pässword").error
    with served(TENOR_TOKEN="s3cret\n") as server:
        for header in ("", "Bearer", "Bearer s3cre", "Basic s3cret", "Bearer s3cret!"):
            for reply in (
                server.post("/score", json={"texts": []}, headers={"Authorization": header}),
                server.post("/%61nalyze", json={"text": ""}, headers={"Authorization": header}),
                server.get("/model", headers={"Authorization": header}),
            ):
                assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
        for path in ("/", "/health", "/docs/files/swagger-ui.css"):
            assert server.get(path, follow_redirects=True).status_code == 200
        assert (
            server.get("/openapi.json").json()["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
        )
        server.headers.update({"Authorization": "bearer s3cret", "Host": "shop.example"})
        assert server.score([SURE])[0]["sentiment"] == "positive"
        assert "s3cret" not in server.log + server.get("/model").text


def test_mistakes_at_the_start_name_their_cure(server, cli, monkeypatch):
    assert "--port" in cli("serve", "--port", server.port).error
    assert "no model file" in cli("serve", "--port", 0, "--model", "absent.tenor").error
    monkeypatch.setitem(sys.modules, "tenor.server.app", None)
    assert "extra 'serve'" in cli("serve").error


def test_overload_gets_503_and_passes():
    def status():
        return server.post("/score", json={"texts": [SURE]}).status_code

    with served("--max-requests", 5) as server:
        lines = [server.begin(32_000_000) for _ in range(4)]
        assert status() == 200  # announcing takes no room
        lines.append(server.begin(10))
        wait_until(lambda: status() == 503)
        assert server.post("/score", json={}).headers["Retry-After"] == "1"
        assert server.get("/health").status_code == 200
        lines.pop().close()
        wait_until(lambda: status() == 200)
        for line in lines:
            line.sendall(bytes(31_999_999))
        wait_until(lambda: status() == 503)
        for line in lines:
            line.close()
        wait_until(lambda: status() == 200)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_burst_of_quick_requests_is_shed_too():
    body = json.dumps({"texts": [SURE]}).encode()
    with served("--max-requests", 5) as server:
        server.process.send_signal(signal.SIGSTOP)  # so that they all arrive at once
        lines = [server.begin(len(body), body) for _ in range(50)]
        server.process.send_signal(signal.SIGCONT)
        statuses = [reply_on(line)[0] for line in lines]
    assert set(statuses) == {200, 503} and statuses.count(200) >= 5


def test_a_stalled_body_times_out_and_a_fault_is_logged_without_its_message(monkeypatch, caplog):
    monkeypatch.setattr(middleware, "TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(middleware, "_LINGER_SECONDS", 0.05)
    scope = {"method": "POST", "path": "/score", "headers": [(b"content-type", b"application/json")]}
    sent, arriving = asyncio.Queue(), asyncio.Queue()

    async def broken(scope, *_):
        raise KeyError(scope["body"])

    async def twice():
        guarded = middleware.AdmissionMiddleware(broken, None, "localhost", 1)
        await guarded(scope, arriving.get, sent.put)
        arriving.put_nowait({"type": "http.request", "body": b"a private review", "more_body": False})
        await guarded(scope, arriving.get, sent.put)

    with ThreadPoolExecutor() as pool:  # the browser's loop may be running on this thread
        pool.submit(asyncio.run, twice()).result()
    assert sent.get_nowait()["status"] == 408
    assert "KeyError" in caplog.text and "private" not in caplog.text


def test_a_slow_second_stage_holds_up_nothing_else_and_is_asked_once(costly, tmp_path):
    def sent():
        return sorted((tmp_path / "sent").read_text().splitlines())

    slow = facts("101", "102")
    with ThreadPoolExecutor(8) as pool:
        waiting = [pool.submit(costly.score, [text]) for text in slow * 4]
        wait_until(lambda: sent() == slow)
        assert [row["sentiment_stage"] for row in costly.score([SURE, *facts(1)])] == ["fast", "second"]
        (tmp_path / "go").touch()
        assert {reply.result()[0]["sentiment_stage"] for reply in waiting} == {"second"}
    assert sent() == sorted(facts(1) + slow)
    reply = costly.post("/score", json={"texts": facts(*range(1, 31))}).json()
    assert [row["sentiment_note"] for row in reply["results"]] == [None] * 3 + ["over_max_calls"] * 27
    assert "limit of 5 calls" in reply["warnings"][0]
    assert costly.get("/model").json()["second"]["sent"] == 5


def test_a_failed_call_is_told_to_its_caller_alone_and_tried_again(costly, tmp_path):
    request = {"text": facts("flaky")[0]}
    reply = costly.post("/analyze", json=request).json()
    assert reply["note"] == "second_failed" and "RuntimeError" in reply["warnings"][0]
    assert "warnings" not in costly.post("/analyze", json={"text": facts(1)[0]}).json()
    (tmp_path / "go").touch()
    assert costly.post("/analyze", json=request).json()["stage"] == "second"
    assert "flaky" not in costly.log


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_finishes_the_requests_under_way(costly, tmp_path):
    def refuses():
        with socket.socket() as line:
            return line.connect_ex(("127.0.0.1", costly.port)) != 0

    body = json.dumps({"texts": [SURE]}).encode()
    with ThreadPoolExecutor() as pool, costly.begin(len(body), body[:5]) as uploading:
        waiting = pool.submit(costly.score, facts("101"))
        wait_until((tmp_path / "sent").read_text)
        costly.process.send_signal(signal.SIGTERM)
        wait_until(refuses)
        (tmp_path / "go").touch()
        uploading.sendall(body[5:])
        assert (reply_on(uploading)[0], waiting.result()[0]["sentiment_stage"]) == (200, "second")
    assert costly.process.wait(60) == 0


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_second_ctrl_c_stops_it_at_once(costly, tmp_path):
    body = json.dumps({"texts": facts("101")}).encode()
    with costly.begin(len(body), body):
        wait_until((tmp_path / "sent").read_text)
        wait_until(lambda: costly.process.send_signal(signal.SIGINT) or costly.process.poll() is not None)
    assert costly.process.returncode == 130 and "Traceback" not in costly.log


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_request_that_outlasts_the_grace_gets_503(tmp_path):
    impatient = "import tenor.server.run\ntenor.server.run._GRACE_SECONDS = 0.1\n"
    (tmp_path / "costly.py").write_text(impatient + COSTLY)
    body = json.dumps({"texts": facts("101")}).encode()
    words = "--second", "python:costly:label", "--cache", "none"
    with served(*words, folder=tmp_path) as server, server.begin(len(body), body) as line:
        wait_until((tmp_path / "sent").exists)
        server.process.terminate()
        assert (reply_on(line)[0], server.process.wait(60)) == (503, 1)
        assert "requests unfinished" in server.log
