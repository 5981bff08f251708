"""Build encoders and search from the settings. No model is loaded until it is needed."""

from functools import lru_cache, partial

from agent.encoding.embeddings import Embedder, ModelSpec, ModelUnavailableError, Pooling
from agent.encoding.encoder import Spec
from agent.encoding.hybrid import hybrid_spec
from agent.encoding.lexical import LexicalEncoder
from agent.encoding.markers import MARKER_SETS, Markers
from agent.encoding.semantic import semantic_spec
from agent.errors import SituateError
from situate.settings.embeddings import EmbeddingSettings
from store.db.database import Store
from store.models.embeddings import Loader
from store.queries.search import Searcher


def encoder_spec(name: str, settings: EmbeddingSettings) -> Spec:
    """Return what a fit records of the named encoder. All but `lexical` load their model."""
    if name == "lexical":
        return LexicalEncoder.spec
    if name == "semantic":
        return semantic_spec(_configured(settings).spec)
    if name != "hybrid":
        raise SituateError(f"there is no {name!r} encoder: choose lexical, semantic or hybrid")
    markers: dict[str, list[str]] = {}
    for marker_set in (*(MARKER_SETS[name] for name in settings.marker_sets), settings.markers):
        markers |= marker_set
    Markers(markers)  # Refuse a bad term before any fit records it.
    if settings.hybrid_model:
        return hybrid_spec(_load(settings.hybrid_model, "cls", "", settings).spec, markers)
    return hybrid_spec(_configured(settings).spec, markers)


def embedder_loader(settings: EmbeddingSettings) -> Loader:
    """Return a loader that finds a fit's model where the settings say, or where it was."""

    # A store may have moved to a machine that keeps the same model somewhere else.
    elsewhere = [settings.hybrid_model] if settings.hybrid_model else []
    if settings.embedding_model != EmbeddingSettings().embedding_model:
        elsewhere.append(settings.embedding_model)

    @lru_cache(maxsize=2)
    def load(spec: ModelSpec) -> Embedder:
        failure = SituateError(
            f"{spec.name} is no longer the model that this store's fit used: set "
            "SITUATE_EMBEDDING_MODEL to a copy of that one, or run `situate refit --encoder NAME`"
        )
        for name in dict.fromkeys([*elsewhere, spec.name]):
            try:
                model = _load(name, spec.pooling, spec.document_prefix, settings)
            except SituateError as error:
                failure = error
            else:
                if model.spec.identity == spec.identity:
                    return model
        raise failure

    return load


def open_search(store: Store, settings: EmbeddingSettings) -> Searcher:
    """Return a searcher, which uses `embedding_model` whichever encoder judges."""
    return Searcher(store, partial(_configured, settings), settings.search_floor)


def _configured(settings: EmbeddingSettings) -> Embedder:
    pooling, prefix = settings.embedding_pooling, settings.embedding_document_prefix
    return _load(settings.embedding_model, pooling, prefix, settings)


def _load(name: str, pooling: Pooling, prefix: str, settings: EmbeddingSettings) -> Embedder:
    return _model(
        name, pooling, prefix, settings.embedding_query_prefix, settings.embedding_threads
    )


@lru_cache(maxsize=2)  # Judging and search share a model.
def _model(name: str, pooling: Pooling, prefix: str, query_prefix: str, threads: int) -> Embedder:
    try:
        from situate.embedding.model import Model
    except ImportError as error:
        raise ModelUnavailableError(
            f"embeddings need the semantic extra (no {error.name}): "
            'run pip install ".[semantic]" in Situate\'s folder'
        ) from error
    return Model(
        name, pooling=pooling, document_prefix=prefix, query_prefix=query_prefix, threads=threads
    )
