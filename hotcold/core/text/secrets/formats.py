"""Secrets that say what they are: the keys of known services, and private keys."""

import re
from collections.abc import Iterator

from hotcold.core.text.secrets import Span

_KEY_FORMATS = {
    "hotcold_": r"hotcold_[0-9a-f]{64}",
    "sk-": r"sk-(?=[\w-]{0,80}[0-9A-Z])[\w-]{20,}+",
    "k_live_": r"[sr]k_live_\w{10,}+",
    "k_test_": r"[sr]k_test_\w{10,}+",
    "whsec_": r"whsec_[\w+/=]{16,}+",
    **{f"gh{kind}_": rf"gh{kind}_[A-Za-z0-9]{{20,}}+" for kind in "pousr"},
    "github_pat_": r"github_pat_\w{20,}+",
    "glpat-": r"glpat-[\w-]{16,}+",
    "xox": r"xox[a-z]-[\w-]{10,}+",
    "xapp-": r"xapp-\d-[\w-]{10,}+",
    "akia": r"AKIA[A-Z0-9]{16,}+",
    "asia": r"ASIA[A-Z0-9]{16}\b",
    "aiza": r"AIza[\w-]{30,}+",
    "ya29.": r"ya29\.[\w-]{20,}+",
    "gocspx-": r"GOCSPX-[\w-]{20,}+",
    "npm_": r"npm_[A-Za-z0-9]{30,}+",
    "pypi-": r"pypi-Ag[\w-]{30,}+",
    "hf_": r"hf_[A-Za-z0-9]{30,}+",
    "gsk_": r"gsk_[A-Za-z0-9]{30,}+",
    "xai-": r"xai-[A-Za-z0-9]{30,}+",
    "jina_": r"jina_(?=\w{0,40}\d)[\w-]{40,}+",
    "pcsk_": r"pcsk_\w{30,}+",
    "sg.": r"SG\.[\w-]{16,64}+\.[\w-]{16,}+",
    "_v1_": r"do[por]_v1_[a-f0-9]{40,}+",
    "shp": r"shp(?:at|ss|ca|pa)_[a-fA-F0-9]{30,}+",
    "hvs.": r"hvs\.[\w-]{24,}+",
    "age-secret-key-": r"AGE-SECRET-KEY-1[A-Z0-9]{40,}+",
    "sbp_": r"sbp_[a-f0-9]{40,}+",
    "sb_secret_": r"sb_secret_[\w-]{20,}+",
    "dckr_pat_": r"dckr_pat_[\w-]{20,}+",
    "lin_api_": r"lin_api_[A-Za-z0-9]{30,}+",
    "glsa_": r"glsa_\w{30,}+",
    "pplx-": r"pplx-[A-Za-z0-9]{40,}+",
    "tskey-": r"tskey-[a-z]{3,8}-(?=[\w-]{0,40}\d)[\w-]{20,}+",
    ":aa": r"(?:bot)?\d{8,10}:AA[\w-]{32,}+",
    "eyj": r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
    "hooks.slack.com": r"(?<=hooks\.slack\.com/services/)[\w/]{20,}+",
    "/api/webhooks/": r"(?<=/api/webhooks/)\d{10,24}/[\w-]{30,}+",
}
_GAP = r"(?:[\s>\"',]|\\[nr])*+"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----).){1,20000}+-----END [A-Z0-9 ]{0,50}-----"
    # Output that was cut short has no last line.
    rf"|(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,200}}+)*+"
    rf"(?:{_GAP}[A-Za-z0-9+/=]{{16,}}+)++)"
)


def spans(text: str, lowered: str) -> Iterator[Span]:
    if "private key" in lowered:
        yield from (found.span() for found in re.finditer(_PRIVATE_KEY, text, re.DOTALL))
    for cue, pattern in _KEY_FORMATS.items():
        if cue in lowered:
            whole = rf"(?a)(?:(?<![A-Za-z0-9])|(?<=\\n)){pattern}"
            yield from (found.span() for found in re.finditer(whole, text))
