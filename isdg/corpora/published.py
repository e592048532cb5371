"""Where the public data sets are published, and on what terms.

The SHA-256 checksums are those that TensorFlow Datasets records for the same files.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Publication:
    """A data set. `files` maps each file's name under `address` to its checksum, if known."""

    title: str
    licence: str
    address: str
    files: dict[str, str | None]


PUBLICATIONS = {
    "squad": Publication(
        "SQuAD 1.1 (Rajpurkar et al. 2016)",
        "CC BY-SA 4.0",
        "https://raw.githubusercontent.com/rajpurkar/SQuAD-explorer/master/dataset",
        {
            "train-v1.1.json": "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
            "dev-v1.1.json": "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
        },
    ),
    "xquad": Publication(
        "XQuAD (Artetxe et al. 2020)",
        "CC BY-SA 4.0",
        "https://raw.githubusercontent.com/google-deepmind/xquad/master",
        {
            "xquad.ar.json": "abdabd7afed5c635d99cca0f3f0d0c9d9ed0bc77451e963c2e4e0638c29e486d",
            "xquad.de.json": "990b5d746746ed65ed4702ea5f35f99ffa4e2f1c390c07d003642acd937916f9",
            "xquad.el.json": "821cf0f88e73fa258fd2f548b19b6ec39f7025059e16f6f9fc8cd797c9c3663e",
            "xquad.en.json": "e4c57d1c9143aaa1c5d265ba5987a65f4e69528d2a98f29d6e75019b10344f29",
            "xquad.es.json": "dcbae93ec3a9f4b9e78fd834a171d6f96c1a875e10e15b7530b7e4ef4971e37e",
            "xquad.hi.json": "df2cce3532b37e9beb8979704b5c9a4bf874358f105395a298b89427b43b9d24",
            "xquad.ro.json": None,
            "xquad.ru.json": "208d5b1aa154c52b1b5c5eda16281e455e8fd198cdb9af3f469f0d6037d973bf",
            "xquad.th.json": "5cdda11d0e1e075f7872abf4e6ae830388ce7f617964d542308e9ae4257e0f43",
            "xquad.tr.json": "92179a564774b7696100d144c1e10870d0a966b6fccbdd254a65b9d2ab1971cc",
            "xquad.vi.json": "f619a1eb11fb42d3ab0834259e488a65f585447ef6154437bfb7199d85161a04",
            "xquad.zh.json": "691d0b3359bc6b8faa8de931dfdfe21d50a65861ae348e32a0d1a0190b0c8835",
        },
    ),
    "mlqa": Publication(
        "MLQA (Lewis et al. 2020)",
        "CC BY-SA 3.0",
        "https://dl.fbaipublicfiles.com/MLQA",
        {"MLQA_V1.zip": "246e8089933d13007fe80684d5c5c0713d6834cf8b3b4a0ec7c66f0a0d2baac8"},
    ),
    "tydiqa": Publication(
        "TyDiQA-GoldP 1.1 (Clark et al. 2020)",
        "Apache 2.0; its passages are from Wikipedia, under CC BY-SA",
        "https://storage.googleapis.com/tydiqa/v1.1",
        {
            "tydiqa-goldp-v1.1-train.json": (
                "cefc8e09ff2548d9b10a678d3a6bbbe5bc036be543f92418819ea676c97be23b"
            ),
            "tydiqa-goldp-v1.1-dev.json": (
                "b286e0f34bc7f52259359989716f369b160565bd12ad8f3a3e311f9b0dbad1c0"
            ),
        },
    ),
    "xqa": Publication(
        "XQA (Liu et al. 2019)",
        "see https://github.com/thunlp/XQA; its text is from Wikipedia, under CC BY-SA",
        "https://thunlp.s3-us-west-1.amazonaws.com",
        {"data_XQA.tar.gz": None},
    ),
}
