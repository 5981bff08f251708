"""What a column's heading suggests, in the usual words of control systems and their languages."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

Hint = Literal[
    "time", "start", "end", "acknowledged", "later", "serial", "state", "active", "message",
    "description", "comment", "name", "tag", "code", "condition", "type", "asset", "rank",
    "measure", "alarm", "order", "label", "change", "priority", "reading",
]  # fmt: skip

# A pattern must match a whole word of the heading, in lower case and without accents. A `*` stands
# for the rest of a word, since German, Dutch and Chinese join words together.
_WORDS: dict[Hint, str] = {
    "time": "*time* *date* *stamp* ts when *zeit* *datum* heure horodat* fecha hora* data ora "
    "tijd* tid* czas время дата *时间* *日期* *日時* *時刻*",
    "start": "start* begin* on in from occur* raise* activ* trigger* onset came come *kommen* "
    "kommt anfang debut apparition inicio inizio ativ* attiv* начал* *开始* *发生* *発生*",
    "end": "end ended ende* endtime enddate endzeit off out until to clear* rtn return* norm* "
    "reset* resol* recover* restor* gone went stop* finish* inactiv* deactiv* *gangen* gehen geht "
    "bis fin fine fim disparition retour retorno rientro eind* slut* koniec оконч* конец "
    "*结束* *恢复* *復旧*",
    "acknowledged": "ack acked acktime ackstate acknowl* unack* confirm* *quitt* recon* "
    "ricon* *kvitt* bevestig* potwierdz* квит* *确认* *確認*",
    "later": "*duration* elapsed downtime *dauer duree durac* durata duur operator* user* "
    "bediener benutzer operateur operador usuario utente *持续* длительн*",
    "serial": "seq* index row record* uuid guid lfd unnamed *序号*",
    "state": "*state *status* transition action change event eventtype *zustand* ereignis etat "
    "statut estado stato evento toestand stan состояние статус *状态* *状態*",
    "active": "active isactive inalarm aktiv actif activo activa ativo attivo actief",
    "message": "message* msg *text* texte testo meldung* mensa* messaggio melding *tekst* "
    "meddelande komunikat сообщение *内容* *信息* *消息* *メッセージ*",
    "description": "desc* label libelle summary title beschreibung bezeichnung omschrijving "
    "beskriv* opis описание *描述*",
    "comment": "comment* note* remark* kommentar bemerkung coment*",
    "name": "*name nom nombre nome naam alarm alarme alarma allarme fault error storung defaut",
    "tag": "*tag tagname tagid point* source* object* item module* ref reference signal variable "
    "variabile address channel sensor quelle *punkt messstelle kks repere mnemo* etiqueta punto "
    "ponto тег *位号* *点名* *タグ*",
    "code": "*code id no nr num* *nummer *nr codigo codice kod код *代码* *编号*",
    "condition": "*condition* subcondition parameter attribute identifier bedingung condic* "
    "condizione",
    "type": "*type *typ tipo kind art *类型*",
    "asset": "asset* equip* area unit plant site *station location building floor zone line "
    "machine* hardware device controller plc turbine group display* path *anlage* *bereich ort "
    "maschine "
    "gerat gebaude installat* unite ligne planta unidad* zona maquina macchina impianto reparto "
    "linea locatie gebied omrade объект оборудование *设备* *区域* *設備*",
    "rank": "prio* *prioritat severit* severidad gravit* *class *klasse classe clase categor* "
    "kategorie level urgency quality приоритет *级别* *优先级*",
    "measure": "value* val var pv limit* setpoint units eu eng count ms msec millis* *wert einheit "
    "valeur valor valore waarde значение *值*",
    "alarm": "*alarm* alm alert* allarm* fault* *tag tagname status *meld* *storung* defaut* "
    "larm* авари* *报警* *警報*",
    "order": "*order wo work notification ticket *auftrag* cost*",
    "label": "label outcome verdict",
    "change": "transition action",
    "priority": "prio* *prioritat severit* severidad gravit* urgency приоритет *优先级*",
    "reading": "value val pv istwert messwert wert valeur valor valore waarde значение",
}
_PATTERNS = {
    hint: re.compile("|".join(words.replace("*", ".*").split())) for hint, words in _WORDS.items()
}
_BETWEEN_WORDS = re.compile(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def plain_words(text: str) -> list[str]:
    """
    >>> plain_words("RTNTime_Durée 2")
    ['rtn', 'time', 'duree']
    """
    bare = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text))
    words = _BETWEEN_WORDS.split(unicodedata.normalize("NFC", bare))
    return [word.casefold() for word in words if word]


@lru_cache(maxsize=1024)
def hints_of(heading: str) -> frozenset[Hint]:
    """
    >>> sorted(hints_of("Quittierzeit"))
    ['acknowledged', 'time']
    """
    words = plain_words(heading)
    return frozenset(
        hint for hint, pattern in _PATTERNS.items() if any(map(pattern.fullmatch, words))
    )
