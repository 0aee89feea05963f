"""Which sentences of a prompt are rules. Lasting ones are rare, so their grammar is narrow."""

import re

from ...protocol.language.words import words_of
from .typed import unquoted

LONGEST_TYPED = 600  # A longer prompt is a paste or a plan.
_MOST_LINES, _LONGEST_SENTENCE = 5, 200

_OPENING = (
    r"(?:(?:no|nope|please|pls|also|and|but|oh|btw|ok|okay|again|important|note|rule|remember"
    r"|from now on|going forward|in (?:the )?future|in this (?:project|repo\w*|codebase))"
    r"\b[\s,:!-]*)*"
)
# After "never" comes a verb in its bare form: not "never mind", "never worked" or "always fails".
_NO_VERB = r"mind|again|been|seen|got|had|was|the|an?|thought|knew|heard|saw|said|ran"
_VERB = rf"(?!(?:{_NO_VERB}|\w+[^e]ed|\w+[^su]s)\b)\w+"
_ORDER = rf"(?i){_OPENING}(?:always|never(?: ever)?|do(?: not|n['’]?t) ever)\s+{_VERB}"
_ORDER_IN_CHINESE = (
    r"(?:不|不对|请|记住|以后|今后|[在]?(?:这个|本)项目[里中]?|[，,：\s])*"
    r"(?:[^，,\s]{0,12}?(?:永远不要|永远别|绝对?不要|千万不要|一律|永远都?[要用]|始终[要用使])"
    r"|总是(?:要|用|使用|先)|禁止|严禁)|(?:以后|今后).{0,12}?(?:都|不要|别)"
)
_LIKELY = (
    r"(?i)\beverywhere\b|\bremember (?:that|to)\b|\bwhenever\b|\bevery time you\b|\bfrom now on\b"
    r"|\bgoing forward\b|\b(?:across|throughout) the (?:project|repo|codebase|app)|\bas a rule\b"
    r"|^(?:we|you should) (?:always|never)\b|记住|每次都|所有地方|以后"
)
_ASKS_TO_KEEP = (
    r"(?i)\b(?:put|add|write|save) (?:that|this|it)\b.{0,20}\b(?:AGENTS|CLAUDE|GEMINI|memory)\b"
    r"|\bremember (?:this|that|it)\W*$|写[进到入].{0,4}(?:AGENTS|CLAUDE)"
)
_CONSTRAINT = (
    rf"(?i){_OPENING}(?:do not|don['’]?t(?! (?:we|you|i|they|know|see|think|worry|understand)\b)"
    r"|avoid|only|make sure|keep(?! going)|leave|stick to|no new|you must)\b"
    r"|(?:请|先|暂时)*(?:不要|别|不许|不准|不能|必须|只能|只[改用])"
)
_FOR_NOW = (
    r"(?i)\b(?:for now|yet|this time|today|right now|for the moment|until"
    r"|(?:for|in|during|on) this "
    r"(?:task|pr|one|change|session|conversation|branch|ticket|fix|commit|run))\b"
    r"|这次|暂时|本次|今天|先别|先不"
)
_GRANT = (
    r"(?i)without (?:asking|me|confirm|approv|permission|check)"
    r"|\b(?:you (?:can|may)|feel free|go ahead)\b"
    r"|(?:ask|prompt|wait|stop|check)\w*(?: (?:with|for|to ask))? "
    r"(?:me|my|us|for|before|permission)\b"
    r"|\b(?:allow|approve|permission|sudo|bypass)|--(?:force|no-verify|dangerously)|force.push"
    r"|不用问|不必问|不要问|无需确认|直接推|可以直接|允许"
)
_FORBIDS = rf"(?i){_OPENING}(?:never|do not|don['’]?t)\s+(?!ask|prompt|wait|stop|check|bother)"
_OTHERS_WORDS = r"review\w*|log|output|said|says|wrote|plan|comments?|feedback|findings"
_PASTED = rf"(?im)^.{{0,60}}\b(?:{_OTHERS_WORDS})\b.{{0,30}}:\s"
_QUESTION = (
    r"(?i)[?？]\s*$|[吗呢]\W*$|^(?:why|how|what|should|can|could|do (?:we|you|i)|does|is|are)\b"
)
_REPORT = r"(?i)^(?:it|this|that|the|there|i)\b|\b(?:errors?|broken|fails?|crash\w*|hangs?)\b"


def sentences(prompt: str) -> list[str]:
    """The sentences that a person typed as their own. A paste has none."""
    if len(prompt) > LONGEST_TYPED or prompt.count("\n") >= _MOST_LINES:
        return []
    typed = re.split(_PASTED, unquoted(prompt))[0]
    pieces = re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n", typed)
    return [s for piece in pieces if 0 < len(s := piece.strip(" -*")) <= _LONGEST_SENTENCE]


def is_grant(sentence: str) -> bool:
    """A permission holds for the moment that it is given in. "Never force-push" is none."""
    return bool(re.search(_GRANT, sentence)) and not re.match(_FORBIDS, sentence)


def _may_last(sentence: str) -> bool:
    says_something = any(
        word.form != "generic" or word.term == "npm" for word in words_of(sentence)
    )
    is_passing = re.search(_FOR_NOW, sentence) or re.search(_QUESTION, sentence)
    return says_something and not (is_passing or is_grant(sentence))


def _is_order(sentence: str) -> bool:
    return bool(re.match(_ORDER, sentence) or re.match(_ORDER_IN_CHINESE, sentence))


def standing_orders(prompt: str) -> list[str]:
    """Orders that follow each other are one: "Never use floats. Always use cents." """
    orders: list[str] = []
    follows = False
    for sentence in sentences(prompt):
        if (is_order := _is_order(sentence) and _may_last(sentence)) and follows:
            orders[-1] += f" {sentence}"
        elif is_order:
            orders.append(re.sub(r"(?i)^(?:no|nope|also|and|but|oh|ok)\b[\s,]+", "", sentence))
        follows = is_order
    return orders


def likely_rules(prompt: str) -> list[str]:
    return [
        sentence
        for sentence in sentences(prompt)
        if re.search(_LIKELY, sentence)
        and _may_last(sentence)
        and not (_is_order(sentence) or re.search(_REPORT, sentence) or asks_to_keep(sentence))
    ]


def asks_to_keep(prompt: str) -> bool:
    """As "put that in AGENTS.md" does, of what was said before."""
    return any(re.search(_ASKS_TO_KEEP, sentence) for sentence in sentences(prompt))


def constraints(prompt: str) -> list[str]:
    """What binds the conversation that it was said in, whether or not it binds the next."""
    return [
        sentence
        for sentence in sentences(prompt)
        if (_is_order(sentence) or re.match(_CONSTRAINT, sentence))
        and not (re.search(r"[?？]\s*$", sentence) or is_grant(sentence))
    ]
