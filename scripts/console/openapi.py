"""Print the OpenAPI document, from which the console's types are made."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from situate.service import Service
from situate.settings import Settings
from situate.web.app import create_app

with TemporaryDirectory() as folder:
    settings = Settings.model_construct(db=str(Path(folder, "empty.db")))
    with Service(settings) as service:
        print(json.dumps(create_app(service).openapi()))
