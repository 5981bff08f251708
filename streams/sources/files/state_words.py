"""What the values of a state column mean."""

import re
from collections.abc import Collection
from itertools import pairwise

from streams.sources.files.formats.headings import plain_words
from streams.sources.files.roles.mapping import State

_USUAL_STATES: dict[State, str] = {
    "ongoing": "active alarm alm cfn come firing in on raise raised set unack_alm true 1",
    "clear": "clear cleared gone inactive normal off ok out resolved return rtn unack_rtn ack_rtn "
    "false 0",
    "skip": "ack acked acknowledge acknowledged ack_alm",
}
USUAL_STATES = {code: state for state, codes in _USUAL_STATES.items() for code in codes.split()}
"""These need no mapping. The other words below are for guessing one."""

_RAISED = (
    "act activated activation alarmed alarming abnormal offnormal occurred occur occurrence "
    "triggered tripped came coming incoming arrived appeared start started begin new "
    "kommt kommen gekommen aktiv ein anstehend apparition apparu apparue debut actif alarme "
    "activo activa activada activado alarma entrada inicio ativo ativado attivo attivato allarme "
    "inizio actief gekomen opgekomen larm till aktywny активна пришло появление 报警 发生 触发 発生"
)
_CLEARED = (
    "inact deactivated returned restored restore recover recovered recovery reset went going "
    "outgoing departed left disappeared end ended finished nr norm normalized normalised "
    "geht gehen gegangen inaktiv aus behoben disparition disparu disparue fin inactif retour "
    "inactivo inactiva desactivada desactivado normalizado normalizada salida retorno inativo fim "
    "inattivo rientro rientrato fine inactief gegaan hersteld uit atergang fran nieaktywny "
    "норма ушло 恢复 消除 解除 復旧"
)
_ACKNOWLEDGED = (
    "ack acked acknowledge acknowledged acknowledgement acknowledgment confirmed cnf quittiert "
    "quittierung acquitte acquittee acquittement acq reconocido reconocida reconhecido "
    "riconosciuto bevestigd kvitterad квитировано 确认 確認"
)
_HANDLED = (
    "shelve shelved unshelve unshelved suppress suppressed unsuppressed disable disabled enable "
    "enabled comment gesperrt freigegeben"
)
_NEGATIONS = frozenset({"not", "no", "non", "nicht"})
_OPPOSITE: dict[State, State] = {"ongoing": "clear", "clear": "ongoing"}


def _meanings(ongoing: str, clear: str, skip: str = "", standing: str = "") -> dict[str, State]:
    codes: dict[State, str] = {
        "ongoing": ongoing,
        "clear": clear,
        "skip": skip,
        "standing": standing,
    }
    return {code: state for state, some in codes.items() for code in some.split()}


_MEANINGS: dict[str, State] = {code: one for code, one in USUAL_STATES.items() if one != "skip"}
_MEANINGS |= _meanings(_RAISED, _CLEARED)
_PHRASES = {
    "off normal": "offnormal",
    "out of (limits?|range)": "offnormal",
    "out of service": "disabled",
    "un ack": "unack",
    "back (in|on)": "returned",
}
_NEUTRAL = (
    "unack unacked unacknowledged unconfirmed unquittiert to and by of the a al la en und is event "
    "state condition auto operator user pnt point all"
)
_VOCABULARY = {*_MEANINGS, *_NEGATIONS, *f"{_ACKNOWLEDGED} {_HANDLED} {_NEUTRAL}".split()}
_OPERATING = re.compile(r"run|stop|open|clos|auto|manu|idle|lauft|betrieb|march|arret|parad")

# Single letters and digits mean something only beside the others of their set.
_YES_AND_NO = "1/0 -1/0 true/false y/n yes/no t/f j/n ja/nein wahr/falsch oui/non si/no sí/no"
_SETS = (
    *(_meanings(*pair.split("/")) for pair in _YES_AND_NO.split()),
    _meanings("+", "-", skip="*"),
    # Siemens panels add a letter for each step: it comes, it goes, it is acknowledged.
    *(
        _meanings(c, f"{g} {c}{g} {c}{a}{g} {c}{g}{a}", skip=a, standing=c + a)
        for c, g, a in map(tuple, ("kgq", "ioa", "cda", "cga"))
    ),
    _meanings("0", "1", skip="2 4 5"),  # Ignition's journal.
    _meanings("1", "2", skip="3"),  # WinCC.
    _meanings("1", "0 2 6", standing="3"),  # WinCC panels.
    _meanings("1", "3 4", standing="2"),  # FactoryTalk.
)


def meaning_of(code: str) -> State | None:
    """Return what a state says in words, or None if it has none that are known.

    >>> [meaning_of(one) for one in ("ACT/UNACK", "Active, Acked", "Not active", "Ack", "Fan off")]
    ['ongoing', 'standing', 'clear', 'skip', None]
    """
    text = " ".join(plain_words(code))
    for phrase, word in _PHRASES.items():
        text = re.sub(rf"\b{phrase}\b", word, text)
    words = text.split()
    # One other word makes it a message, and "pump off" must not be taken for a clear.
    if not _VOCABULARY.issuperset(words):
        return None
    negated = {word for no, word in pairwise(words) if no in _NEGATIONS}
    seen = not (set(words) - negated).isdisjoint(_ACKNOWLEDGED.split())
    said = {_MEANINGS[word] for word in words if word in _MEANINGS and word not in negated}
    said |= {_OPPOSITE[_MEANINGS[word]] for word in negated if word in _MEANINGS}
    if "clear" in said:
        return "clear"
    if seen or not set(words).isdisjoint(_HANDLED.split()):
        return "standing" if said else "skip"
    return "ongoing" if said else None


def meanings_of(codes: Collection[str]) -> dict[str, State]:
    """Return the known ones of a column's states. A word that they all have says nothing.

    >>> meanings_of(["Alarm on", "Alarm acknowledged"])
    {'Alarm on': 'ongoing', 'Alarm acknowledged': 'skip'}
    """
    words = {code: plain_words(code) for code in codes}
    if len(words) > 1 and all("alarm" in some and len(some) > 1 for some in words.values()):
        words = {code: [one for one in some if one != "alarm"] for code, some in words.items()}
    return {code: state for code, some in words.items() if (state := meaning_of(" ".join(some)))}


def meanings_of_new(codes: Collection[str]) -> dict[str, State]:
    """Return what can safely be said of codes that a mapping has not met.

    A letter counts only beside its opposite, since an F alone may be a fault.

    >>> meanings_of_new(["T", "F", "ACK PNT", "?"])
    {'T': 'ongoing', 'F': 'clear', 'ACK PNT': 'skip'}
    """
    letters = sets_that_hold([code for code in codes if code.casefold() in ("t", "f", "y", "n")])
    paired = letters[0] if letters and len({*letters[0].values()}) == 2 else {}
    return paired | {code: state for code in codes if (state := meaning_of(code))}


def is_acknowledged(mark: str) -> bool:
    """Read a column that says only whether an alarm has been acknowledged."""
    flags = sets_that_hold([mark])
    return flags[0][mark] == "ongoing" if flags else meaning_of(mark) == "skip"


def is_operating_state(code: str) -> bool:
    """Return whether a value is like Running or Stopped, of which either may be the alarm."""
    return any(map(_OPERATING.match, plain_words(code)))


def sets_that_hold(codes: Collection[str]) -> list[dict[str, State]]:
    """Return each reading of letters or numbers that explains all these codes, usual ones first."""
    bare = {code: code.casefold().replace("(", "").replace(")", "") for code in codes}
    return [
        {code: meanings[plain] for code, plain in bare.items()}
        for meanings in _SETS
        if meanings.keys() >= set(bare.values())
    ]
