"""Cuts a typed histology, stage or lung disease off at its first word that is no clinical term.

No list can hold every name, so only what is known to be none leaves the records.
"""

import re
from collections.abc import Iterable
from functools import cache

from engine.lab.name_screen import WITHHELD

CUT = ("lung_disease", "histology", "stage")
_WORDS = """
    none no not non unknown other otherwise specified and or of with without in to n/a na nos
    lung lungs pulmonary bronchial pleural airway airways left right upper middle lower lobe
    cancer tumor tumour neoplasm nodule nodules benign malignant primary metastatic metastasis
    small large clear giant spindle cell cells squamous adeno adenosquamous neuroendocrine
    carcinoid typical atypical sarcomatoid pleomorphic basaloid adenoid cystic mucinous mucoid
    lepidic acinar papillary micropapillary solid invasive minimally situ mixed combined type
    adenoma hamartoma lymphoma mesothelioma thymoma melanoma granuloma blastoma
    well moderately poorly differentiated undifferentiated keratinizing keratinising
    sclc nsclc lcnec lcc scc sqcc adc luad lusc ais mia egfr alk kras positive negative
    stage grade gold limited extensive early advanced ld ed ls es
    copd asthma emphysema pneumonia pneumothorax effusion embolism hypertension disease infection
    chronic acute mild moderate severe allergic obstructive interstitial idiopathic
    sleep apnea apnoea covid covid-19 tb ild ipf osa
""".split()  # noqa: SIM905
_CHINESE = """
    无 未知 其他 左 右 上叶 中叶 下叶 肺 癌 腺 鳞 鳞状 细胞 非 小细胞 大细胞 类癌 肉瘤 神经内分泌
    良性 恶性 转移 原位 浸润 微浸润 性 型 结节 低分化 中分化 高分化 未分化 期 局限 广泛 早期 晚期
    慢性 阻塞 疾病 慢阻肺 哮喘 支气管 炎 气肿 结核 纤维化 扩张 间质 肺病
""".split()  # noqa: SIM905
_FORMS = (
    r"[a-z]*(?:carcinoma|sarcoma|plasia|ectasis)|[a-z]{4,}(?:itis|osis)",
    r"(?:[0-4Ⅰ-Ⅳ]|i{1,3}|iv)(?:[abc][1-3]?)?",
    r"[cpy]{0,2}(?:[tnm][0-4x][a-c]?|tis){1,3}",
)


@cache
def _terms(own: tuple[str, ...]) -> re.Pattern[str]:
    def any_of(terms: Iterable[str]) -> str:
        return "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))

    whole = "|".join([any_of([*_WORDS, *own]), *_FORMS])
    return re.compile(rf"(?:\W*(?=\w)(?:{any_of(_CHINESE)}|(?:{whole})(?![a-z\dà-ž])))*", re.I)


def clinical_part(text: str, own_terms: Iterable[str] = ()) -> str:
    """`own_terms` pass too, such as the study's diagnoses."""
    known = _terms(tuple(filter(None, own_terms))).match(text)
    assert known
    return f"{known[0]} {WITHHELD}".strip() if re.search(r"\w", text[known.end() :]) else text
