"""What `isdg answer` prints, a table through a real model, and the docs' HTTP endpoint."""

import json
import re
import shutil
import threading
from http.client import HTTPConnection
from pathlib import Path
from wsgiref.simple_server import WSGIServer

import transformers

import isdg as package
from tests.conftest import ROOT
from tests.support.builders import letter_tokenizer, save_backbone, tiny_bert
from tests.support.printing import write_pdf

MODEL = ROOT / "tests" / "fixtures" / "export-v1"


def test_an_answer_is_printed_with_its_page_and_sentence(isdg, reader):
    ask = ["answer", "model", "--documents=manuals", "--question"]
    assert isdg(*ask, "Ulm")[1] == "0.500  a.pdf, page 3 [0, 3)  Ulm\n       Ulm .\n"
    span = {"text": "Ulm", "start": 0, "end": 3, "score": 0.5}
    place = {"document": "a.pdf", "page": 3, "sentence": "Ulm\n."}
    assert json.loads(isdg(*ask, "Ulm", "--json")[1]) == [span | place]
    assert "nothing in the documents matched" in isdg(*ask, "Unmatched?")[1]
    assert isdg(*ask, "Unknown?")[1] == "1.000  [0, 0)  (no answer)\n"


def test_a_table_gets_the_answers_of_single_questions(isdg):
    Path("manuals/a.txt").write_text("It is so. The jug ab 12 cde.")
    write_pdf("manuals/b.pdf", [["It is here."], ["The cup fg 17 ab."]])
    texts = ["How many jug?", "How many cup?", "How many jug" + " h" * 4000, "Zebra?"]
    Path("in.csv").write_text("\n".join(["question", *texts]))
    options = ["--parser=flat", "--lang=en", "--documents=manuals", "--retriever=bm25"]
    status, _, err = isdg("answer", MODEL, "--questions=in.csv", "--out=out.jsonl", *options)
    assert (status, "matched: row 5" in err) == (0, True), err
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    places = [("a.txt", None), ("b.pdf", 2), ("a.txt", None), (None, None)]
    assert [(row["document"], row["page"]) for row in rows] == places
    reader = package.load(MODEL, parser="flat", retriever="bm25")
    for row, text in zip(rows, texts, strict=True):
        [alone] = reader(text, documents="manuals", lang="en")
        assert (row["answer"], row["sentence"]) == (alone.text, alone.sentence)
        assert abs(row["score"] - alone.score) < 1e-4


def test_the_endpoint_in_the_docs(monkeypatch, tmp_path):
    network = tiny_bert(transformers.BertForQuestionAnswering)
    shutil.move(save_backbone(tmp_path / "saved", network, letter_tokenizer()), "my-model")
    Path("manuals/jug.txt").write_text(text := "The jug holds 12 cups.")
    replies = []

    def serve_two_requests(server):
        for path in ("/?q=What+does+the+jug+hold%3F", "/"):
            (thread := threading.Thread(target=server.handle_request)).start()
            connection = HTTPConnection(*server.server_address, timeout=60)
            connection.request("GET", path)
            reply = connection.getresponse()
            replies.append((reply.status, json.load(reply)))
            thread.join()
        server.server_close()

    monkeypatch.setattr(WSGIServer, "serve_forever", serve_two_requests)
    [code] = re.findall(r"(?s)HTTP.*?python\n(.*?)```", (ROOT / "docs/answering.md").read_text())
    exec(code.replace("8000", "0"), {})
    (status, best), (refusal, error) = replies
    assert (status, best["document"]) == (200, "jug.txt")
    assert best["text"] == text[best["start"] : best["end"]] != ""
    assert (refusal, "question is empty" in error["error"]) == (400, True)
