"""F1 as Xu et al. (2022) report it in Tables 1 to 3."""

from typing import Any

from isdg.config import PAPER_EDGES

_SETS = [
    *(f"xquad-{lang}" for lang in ("en", "de", "el", "es", "hi", "ru")),
    *(f"mlqa-{lang}" for lang in ("en", "de", "es", "hi")),
    *(f"tydiqa-{lang}" for lang in ("en", "fi", "ko", "ru")),
]
# A figure for each of _SETS, in order. Table 3 has XQuAD only, without Spanish.
_F1 = {
    "bert-base-multilingual-cased": {
        "baseline": "83.8 71.7 63.6 76.4 58.2 71.5  80.8 61.0 67.3 49.3  74.3 60.3 57.3 62.5",
        "pos": "83.9 71.8 63.8 - 58.3 71.7",
        "local": "84.0 73.0 64.1 - 58.8 72.0",
        "isdg": "84.1 74.1 64.4 76.1 59.3 72.2  80.7 62.3 67.1 50.3  74.4 61.1 52.5 61.3",
    },
    "xlm-roberta-large": {
        "baseline": "87.4 80.8 80.6 82.2 76.4 80.9  84.5 71.1 74.2 71.4  73.6 74.2 59.4 69.5",
        "pos": "87.6 81.3 81.1 - 76.5 81.1",
        "local": "88.2 81.8 81.5 - 76.7 81.3",
        "isdg": "88.6 82.1 81.9 83.4 76.9 81.3  84.9 71.2 74.4 71.8  76.2 75.3 64.0 70.7",
    },
    "mt5-large": {
        "baseline": "87.8 80.9 79.3 82.4 75.7 78.6  84.5 69.0 73.8 69.2  73.3 71.5 60.8 68.1",
        "pos": "87.9 81.0 79.4 - 75.8 78.8",
        "local": "88.4 81.8 80.1 - 76.4 79.6",
        "isdg": "88.7 82.5 80.5 82.1 76.9 80.5  84.9 69.6 74.7 70.4  76.3 73.1 66.0 73.3",
    },
}


def paper_f1(model: dict[str, Any]) -> dict[str, float]:
    """Return the paper's F1 by set, if the paper has a model with this backbone and these parts."""
    inputs, encoder = model["inputs"], model["encoder"]
    kind = (model["reader"], model["loss"]["normalization"], inputs["trees"], inputs["tags"])
    if kind != ("transformer", "window", "parsed", "none") or encoder["entities"]:
        return {}
    if set(encoder["edges"]) != set(PAPER_EDGES) or encoder["early_layer"] is not None:
        return {}
    if model["custom_encoder"] or model["lora"]["rank"]:
        return {}
    parts = {"isdg": "global_paths", "local": "local_layers", "pos": "upos"}
    ablation = next((name for name, part in parts.items() if encoder[part]), "baseline")
    row = _F1.get(model["backbone"].rpartition("/")[2], {}).get(ablation, "")
    return {name: float(f1) for name, f1 in zip(_SETS, row.split(), strict=False) if f1 != "-"}
