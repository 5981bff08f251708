import json
from typing import Literal

from pydantic import Field, field_validator

from situate.settings.group import SettingGroup


class EmbeddingSettings(SettingGroup):
    """The `lexical` encoder uses none of these."""

    embedding_model: str = Field(
        default="Xenova/all-MiniLM-L6-v2",
        min_length=1,
        description="The model for search and the semantic encoder: a Hugging Face name or folder.",
    )
    embedding_pooling: Literal["mean", "cls"] = Field(
        default="mean", description="How that model's token vectors become one vector."
    )
    embedding_query_prefix: str = Field(
        default="", description="Put before each search phrase, for models that want it."
    )
    embedding_document_prefix: str = Field(
        default="", description="Put before each stored value, for models that want it."
    )
    embedding_threads: int = Field(
        default=0, ge=0, le=1024, description="Threads for an ONNX model. 0 is one for each core."
    )
    search_floor: float = Field(
        default=0.33,
        ge=0,
        le=1,
        description="How close a hit must be, from 0 (like unrelated text) to 1 (the same).",
    )
    hybrid_model: str | None = Field(
        default=None,
        description="A model whose [CLS] vector the hybrid encoder uses, not embedding_model.",
    )
    marker_sets: list[Literal["maintenance", "cognitive"]] = Field(
        default=["maintenance", "cognitive"],
        description="The built-in markers that the hybrid encoder uses, comma-separated.",
    )
    markers: dict[str, list[str]] = Field(
        default={},
        description="A site's own markers: each name with its terms. One replaces its namesake.",
    )

    @field_validator("marker_sets", mode="before")
    @classmethod
    def _split_marker_sets(cls, value: object) -> object:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("markers", mode="before")
    @classmethod
    def _read_markers(cls, value: object) -> object:
        return json.loads(value) if isinstance(value, str) else value
