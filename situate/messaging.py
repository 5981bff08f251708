"""Build what sends messages to people from the settings."""

from agent.messages.writing import Writer
from situate.embedding import open_search
from situate.settings import Settings
from situate.settings.notify import Recipient
from store.db.database import Store
from store.episodes.diagnoses import Diagnoses
from store.queries.last_time import suggesting
from store.queries.similar_notes import SimilarNotes
from streams.delivery.messenger import MessageService, Messenger


def writer(settings: Settings, served_at: str | None = None) -> Writer:
    return Writer(settings.console_url(served_at), settings.zone)


def service_of(recipient: Recipient) -> MessageService:
    from streams.delivery.services import AppriseService  # Apprise is slow to import.

    return AppriseService(recipient.name, recipient.url.get_secret_value())


def messengers(
    settings: Settings,
    store: Store,
    served_at: str | None = None,
    diagnoses: Diagnoses | None = None,
) -> list[Messenger]:
    if not (wanted := settings.recipients):
        return []
    words = writer(settings, served_at)
    recall = suggesting(store, SimilarNotes(open_search(store, settings)))
    return [
        Messenger(store, service_of(one), one.route, words, recall, diagnoses=diagnoses)
        for one in wanted
    ]
