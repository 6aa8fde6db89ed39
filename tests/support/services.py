"""Loopback stand-ins for the paid services. Each enforces the limits and gives the errors that its maker documents.

They "translate" by adding the target's code: `Hello` becomes `Hello [DE]`.
"""

import html
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

KEY = "s3cret-key-0123456789"


class RefusedError(Exception):
    def __init__(self, status, body, headers=None):
        self.reply = status, body, headers or {}


def require(condition, status, body):
    if not condition:
        raise RefusedError(status, body)


def as_html_parser_would(text):
    """Empty elements are opened and closed, and quotes in text become entities."""
    text = re.sub(r"<(\w+)([^<>]*)/>", r"<\1\2></\1>", text)
    return re.sub(r"'(?![^<]*>)", "&#39;", text)


def deepl(request, server):
    require(request.headers["Authorization"] == f"DeepL-Auth-Key {KEY}", 403, {"message": "Forbidden"})
    body = request.body
    if request.path.startswith("/v3/glossaries"):
        return deepl_glossaries(request, server.glossaries)
    require(request.path == "/v2/translate", 404, {"message": "Not found"})
    require(request.size <= 128 * 1024, 413, {"message": "Request too large"})
    require(len(body["text"]) <= 50, 400, {"message": "Too many texts"})
    require(body.get("source_lang", "EN") in ("EN", "DE", "PT", "ZH"), 400, {"message": "Bad source_lang"})
    targets = ("DE", "DE-CH", "ES", "EN-GB", "EN-US", "PT-BR", "PT-PT", "ZH-HANS", "ZH-HANT", "NB")
    require(body["target_lang"] in targets, 400, {"message": "Value for 'target_lang' not supported."})
    require("source_lang" in body or "glossary_id" not in body, 400, {"message": "A glossary needs source_lang"})
    if "glossary_id" in body:
        [stored] = [one for one in server.glossaries if one["glossary_id"] == body["glossary_id"]]
        request.terms = stored["entries"][f"{body['source_lang']}-{body['target_lang'][:2]}".lower()]
    texts = [f"{text} [{body['target_lang']}]" for text in body["text"]]
    return {"translations": [{"text": text, "detected_source_language": "EN"} for text in texts]}


def deepl_glossaries(request, glossaries):
    """Of a free account, which holds one."""
    if request.method == "GET":
        return {"glossaries": glossaries}
    if request.method == "POST":
        require(not glossaries, 456, {"message": "Too many glossaries"})
        glossaries.append({"glossary_id": "id0", "entries": {}})
    [stored] = [one for one in glossaries if request.method == "POST" or one["glossary_id"] in request.path]
    stored["name"] = request.body.get("name") or stored["name"]
    for one in [request.body] if request.method == "PUT" else request.body.get("dictionaries", ()):
        require(all(line.count("\t") == 1 for line in one["entries"].split("\n")), 400, {"message": "Bad entries"})
        stored["entries"][f"{one['source_lang']}-{one['target_lang']}"] = one["entries"]
    return stored


def google(request, server):
    def error(message):
        return {"error": {"code": 400, "message": message}}

    body = request.body
    require(request.path == "/language/translate/v2", 404, error("Not found"))
    require(request.headers["X-Goog-Api-Key"] == KEY, 400, error("API key not valid. Please pass a valid API key."))
    require(len(body["q"]) <= 128 and request.size <= 100_000, 400, error("Too many text segments"))
    require(body["target"] in ("de", "es", "pt", "pt-PT", "zh-CN", "zh-TW", "no"), 400, error("Invalid Value"))
    read = as_html_parser_would if body.get("format", "html") == "html" else str
    return {"data": {"translations": [{"translatedText": f"{read(text)} [{body['target']}]"} for text in body["q"]]}}


def azure(request, server):
    def error(code):
        return {"error": {"code": code, "message": "Refused"}}

    query, texts = request.query, [entry["Text"] for entry in request.body]
    require(request.headers["Ocp-Apim-Subscription-Key"] == KEY, 401, error(401000))
    require(request.path == "/translate" and query["api-version"] == "3.0", 400, error(400021))
    require(len(texts) <= 1000, 400, error(400072))
    require(len("".join(texts).encode("utf-16-le")) <= 2 * 50_000, 400, error(400077))
    require(query["to"] in ("de", "es", "pt", "pt-pt", "zh-Hans", "zh-Hant", "nb"), 400, error(400036))
    read = as_html_parser_would if query.get("textType") == "html" else str
    return [{"translations": [{"text": f"{read(text)} [{query['to']}]", "to": query["to"]}]} for text in texts]


def libretranslate(request, server):
    body = request.body
    require("api_key" in body, 400, {"error": "Please contact the server operator to get an API key"})
    require(body["api_key"] == KEY, 403, {"error": "Invalid API key"})
    require(len(body["q"]) <= 40, 400, {"error": "Invalid request: request exceeds text limit (40)"})
    require(body["target"] in ("de", "es", "pt", "pt-BR", "zh-Hans", "zh-Hant", "nb"), 400, {"error": "Not supported"})
    read = as_html_parser_would if body["format"] == "html" else str
    return {"translatedText": [f"{html.unescape(read(text))} [{body['target']}]" for text in body["q"]]}


def completion(content, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}


def openai(request, server):
    given = request.headers["Authorization"]
    require(given == f"Bearer {KEY}", 401, {"error": {"message": f"Incorrect API key: {given}"}})
    require(request.path == "/chat/completions", 404, {"error": {"message": "Not found"}})
    for name in ("max_tokens", "temperature") if request.body["model"] == "reasoner" else ():
        error = {"message": f"Unsupported parameter: '{name}'", "param": name, "code": "unsupported_parameter"}
        require(name not in request.body, 400, {"error": error})
    if request.body["model"] == "claude":
        error = {"message": "`temperature` is deprecated for this model.", "type": "invalid_request_error"}
        require("temperature" not in request.body, 400, {"error": error})
    text = re.search(r"<source>(.*)</source>", request.body["messages"][-1]["content"], re.DOTALL)[1]
    several = "each numbered text" in request.body["messages"][0]["content"]
    lines = re.sub(r"(?s)(\n\[\d+\] )(.+?)(?=\n\[\d+\] |\n\Z)", r"\1\2 => \2 [de]", text)
    text = lines if several else f"{text} [de]"
    return completion(f"<translation>{text}</translation>")


SERVICES = {service.__name__: service for service in (deepl, google, azure, libretranslate, openai)}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        data, address = self.rfile.read(int(self.headers.get("Content-Length", 0))), urlsplit(self.path)
        request = SimpleNamespace(path=address.path, query=dict(parse_qsl(address.query)), headers=self.headers)
        request.method, request.body, request.size = self.command, data and json.loads(data), len(data)
        self.server.requests.append(request)
        try:
            if self.server.script:
                raise RefusedError(*self.server.script.pop(0))
            status, body, headers = 200, self.server.service(request, self.server), {}
        except RefusedError as refusal:
            status, body, headers = refusal.reply
        self.server.statuses.append(status)
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = self.server.cuts(request)
        self.wfile.write(content[: len(content) // 2] if self.close_connection else content)

    do_GET = do_POST = do_PUT = do_PATCH = answer  # noqa: N815

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in(name, service=None):
    """A server with `url`, the `requests` it got, the `statuses` it gave, and a `script` of replies to give first.

    `cuts` says of a request whether its reply breaks off halfway.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.service, server.url = service or SERVICES[name], f"http://127.0.0.1:{server.server_port}"
        server.requests, server.statuses, server.script, server.glossaries = [], [], [], []
        server.cuts = lambda request: False
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
