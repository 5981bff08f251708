"""The word lists of version 2 of the guards. Stored decisions depend on them, so they never change.

They are model-written, and in English. Other languages get the same guards without their help.
"""

from agent.values import Scalar
from agent.words import split_words

FILLER = frozenset(
    split_words("""
    a about after all also an and any are as at be been before being both but by did do does due
    during each for from had has have if in into is it its of off on onto or out per so some than
    that the their then there these this those to too up very via was were when which while will
    with within
    """)
)
"""These say nothing on their own, so they make a clause neither strange nor familiar."""

_ALARMING = """
    man men woman person persons people someone somebody worker* colleague* contractor* apprentice*
    visitor* child children guy intruder* body victim* rescue* help medic* hospital* doctor* police
    dead death* died dying kill* wound* injur* blood* bleed* breath* cough* vomit* dizz* faint* sick
    ill nause* pain* seizure* convuls* scream* unresponsive unconscious overcome passed out trap*
    pinned crush* buried engulf* entangl* caught stuck severed impal* fractur* fell fall falls
    fallen falling slipped dropped toppl* overturn* tipping swinging dangling hanging missing struck
    collid* collision* crash* runaway leak* gas gases vapor* vapour* fume* cloud* mist smell* odor*
    odour* stench hiss* spray* gush* pour* spew* escap* releas* overflow* flood* spill* submerg*
    acid* caustic chemical* solvent* methane propane lpg hydrogen benzene asbestos mercury ppm lel
    oxygen toxic* poison* contamina* radiat* dose fire* flam* smok* burn* ignit* scorch* charred
    glow* melt* molten overheat* boil* hot spark* arc arcs arcing shock* live exposed lightning
    explo* bang* blew blown blowout burst* ruptur* bulg* buckl* crack* snapped shatter* collaps*
    sagging sinking sinkhole subsid* breach* overpressur* overspeed* uncontroll* violent*
    earthquake* tornado* bomb* weapon* gun* attack* emergenc* danger* hazard* unsafe critical
    urgent* severe* evacuat* muster*
"""
ALARMING = _ALARMING.split()
"""One of these is strange enough by itself, in a mode whose quiet cases rarely have it."""

_YES = frozenset(
    split_words("true yes y on active activated alarm alarming detected triggered tripped high")
)
_NO = frozenset(
    split_words("false no n off 0 inactive none normal ok clear cleared healthy null nil na")
)


def says_yes(value: Scalar) -> bool:
    """Tell whether a field's value is a raised flag. A number is a reading, even if it is 1."""
    return str(value).strip().lower() in _YES


def says_no(value: Scalar) -> bool:
    return str(value).strip().lower() in _NO or not split_words(str(value)) or value == 0
