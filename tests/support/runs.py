"""Run folders written without a model."""

import json

from isdg.evaluation.runs import Record, Run


def record(name, context, f1=0.0):
    return Record(
        id=name,
        question="Q?",
        context=context,
        gold=[],
        text="",
        start=0,
        end=0,
        score=0,
        no_answer=0,
        exact_match=f1,
        f1=f1,
    )


def set_entry(f1, lang="en", question_lang=None, scorer="squad"):
    return {
        "lang": lang,
        "question_lang": question_lang or lang,
        "questions": 20,
        "scorer": scorer,
        "f1": f1,
        "exact_match": f1,
        "oracle": {"exact_match": 98.5, "f1": 99},
        "oracle_capped": {"exact_match": 89.5, "f1": 95},
    }


def write_run(
    folder, f1, *, syntax=False, trees="parsed", scorer="squad", sets=None, config=(), **results
):
    """A test of mBERT, where every question has the same F1."""
    run = Run(folder)
    sets = sets or {
        f"tydiqa-{lang}": set_entry(100 * f1, lang, scorer=scorer) for lang in ("en", "fi")
    }
    for name in sets:
        run.write_answers(name, [record(f"{name}{i}", f"{name}{i // 2}", f1) for i in range(20)])
    run.write_results({"split": "test", "checkpoint": None, "sets": sets, **results})
    encoder = dict.fromkeys(["upos", "local_layers", "global_paths"], syntax)
    model = {"backbone": "google-bert/bert-base-multilingual-cased", "encoder": encoder}
    model["inputs"] = {"trees": trees}
    run.config.write_text(json.dumps({"model": model, **dict(config)}))
    return run
