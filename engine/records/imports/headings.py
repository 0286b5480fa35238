"""The headings, English and Chinese, under which hospitals list what the records hold."""

import re
import unicodedata

CODE_HEADINGS = (
    "study code", "subject", "code", "id", "subject id", "subject code", "patient id",
    "patient code", "study id", "participant id", "编号", "編號", "研究编号", "患者编号",
    "受试者编号",
)  # fmt: skip
_START = "(start(ed)?|began|onset|initiation)"
_THERAPY = "(treatment|tx|(chemo|radio|immuno)?therapy|chemo|surgery|operation)"
_CHINESE_THERAPY = "(治[疗療]|化[疗療]|放[疗療]|手[术術])"
_CHINESE_DATE = "(日期?|[时時][间間])"
# A hospital's own record number is no study code unasked: the code goes into research exports.
_SPELLINGS = {
    "study_code": "subject|code|id|(study|subject|patient|participant|pt)(code|id|no|number)"
    "|(研究|患者|病人|受[试試]者|入[组組])?([编編][号號码碼]|id)",
    "name": "(patients?|full|subject|participant)?name|(患者|病人|受[试試]者)?姓名",
    "sex": "(patient)?(sex|gender)|性[别別]",
    "birth_date": "dob|born|birthday|birthdate|dateofbirth|出生(日期?|年月日|[时時][间間])|生日",
    "age": "(stated|patient)?age(in)?(years|yrs)?|ageat(enroll?ment|inclusion|baseline|test)"
    "|(患者|入[组組])?年[龄齡]",
    "consent": "(informed|written)?consent(status|given|signed|obtained|ed)?"
    "|(是否)?([签簽]署)?(知情)?同意[书書]?([状狀][态態]|情[况況])?",
    "consent_date": "(informed)?consentdate|dateof(informed)?consent"
    f"|(知情)?同意[书書]?{_CHINESE_DATE}",
    "consent_form": "(consent)?formversion|consent(form|version)|icfversion",
    "consent_taken_by": "consent(taken|obtained)by|consentedby",
    "withdrawal_date": f"withdrawaldate|dateofwithdrawal|(撤回|退出){_CHINESE_DATE}",
    "withdrawal_reason": "withdrawalreason|reason(of|for)withdrawal|(撤回|退出)原因",
    "smoking": "smoking(history|status)?|smoker|吸[烟菸煙](史|[状狀][态態况況]|情[况況])?",
    "pack_years": "(smoking)?packy(ea)?rs?|(吸烟)?包年[数數]?",
    "lung_disease": "(lung|pulmonary|respiratory)diseases?|肺部?疾病史?",
    "comorbidities": "comorbidit(y|ies)|合[并併]症|基础疾病|既往病?史",
    "diagnosis": "label|dx|(reference|final|clinical|primary|main)?diagnosis"
    "|(临床|主要|最终|出院)?[诊診][断斷](结果|名称)?",
    "diagnosis_date": "(diagnosis|dx)date|dateof(diagnosis|dx)|diagnosedon"
    f"|([诊診][断斷]|[确確][诊診]){_CHINESE_DATE}",
    "diagnosis_source": "diagnosis(source|basis)|(source|basis)ofdiagnosis"
    "|([诊診][断斷]|[确確][诊診])(依[据據]|方式|方法)",
    "histology": "histology|histologic(al)?(sub)?type|pathology|病理([类類分]型)?|组织学[类分]型",
    "stage": "(clinical|tnm|tumou?r|cancer)?stage|([临臨]床|肿瘤|tnm)?分期",
    "treatment": "(prior|previous)?(treatment|therapy)(type|status|received)?|treated"
    "|(是否|既往)?(已|接受)?治[疗療](方式|方案|情[况況]|史)?",
    "treatment_start": f"(first)?{_THERAPY}({_START}(date|on)?|date)"
    f"|({_START}(date)?|date)(of)?(first)?{_THERAPY}{_START}?"
    f"|(首次|[开開]始)?{_CHINESE_THERAPY}([开開起]始)?{_CHINESE_DATE}|{_CHINESE_THERAPY}[开開]始",
    "notes": "notes?|comments?|remarks?|[备備][注註]",
    "test_date": "(test|sampling|sample|collection|recording)?date|dateof(test|sampling)"
    f"|日期|([检檢][测測]|[测測][试試]|采[样集]){_CHINESE_DATE}",
    "hours_fasting": "hoursfasting|fasting(hours)?|[空禁][腹食]小时数?",
    "hours_since_cigarette": "hourssince(a|last)?cigarette",
    "operator": "operator|操作[者员員人]",
    "station": "station",
}
_PART_OF_A_NAME = re.compile("(first|last|given|family|middle|sur|fore)name|姓|名")
_DECIDES_THE_COHORT = re.compile(
    f"consent|withdr|optout|treat|therap|chemo|surg|同意|撤回|退出|{_CHINESE_THERAPY}"
)
# A unit, a date's form or the letters to choose from. Other remarks may change the meaning.
_HINT = re.compile(r"[(\[](y|yrs?|years?|周?[岁歲]|[dmy]+([-./][dmy]+){2}|\w/\w|必填)[)\]]")
_SCRIPTS = re.compile(r"[a-z]+|[^a-z]+")


def _plain(heading: str) -> str:
    return "".join(unicodedata.normalize("NFKC", heading).casefold().split())


def key_of(heading: str) -> str:
    """'Age (years)' and 'age*' both give 'age'."""
    return re.sub(r"[\W_]", "", _HINT.sub("", _plain(heading)))


def _spelled(key: str) -> str | None:
    return next((name for name, words in _SPELLINGS.items() if re.fullmatch(words, key)), None)


def meaning_of(heading: str) -> str | None:
    """A heading in both languages counts where the two agree."""
    key = key_of(heading)
    halves = set(map(_spelled, _SCRIPTS.findall(key)))
    return _spelled(key) or (halves.pop() if len(halves) == 1 else None)


def is_part_of_a_name(heading: str) -> bool:
    return bool(_PART_OF_A_NAME.fullmatch(key_of(heading)))


def may_decide_the_cohort(heading: str) -> bool:
    """It speaks of consent or treatment."""
    return bool(_DECIDES_THE_COHORT.search(key_of(heading)))


def says_day_first(heading: str) -> bool | None:
    """As in 'Born (dd/mm/yyyy)'."""
    form = re.search(r"(d+\Wm+|m+\Wd+)\Wy", _plain(heading))
    return form[1].startswith("d") if form else None
