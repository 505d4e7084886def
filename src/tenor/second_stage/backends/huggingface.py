"""A Hugging Face text classifier as a second stage."""

from functools import cache
from pathlib import Path
from typing import Any

from tenor.errors import TenorError, missing_extra
from tenor.second_stage.replies import Backend

_BATCH, _WINDOW = 8, 512


def from_hugging_face(name: str) -> Backend:
    """A long text is read in windows, whose probabilities are averaged by length."""
    try:
        import torch
        import transformers
    except ImportError as error:
        raise missing_extra("hf:", "transformers") from error

    def loaded(kind: Any, **options: Any) -> Any:
        try:
            return kind.from_pretrained(name, trust_remote_code=False, **options)
        except (OSError, ValueError, RuntimeError) as error:
            raise TenorError(f"Cannot load hf:{name}: {str(error).splitlines()[0]}") from error

    @cache
    def parts() -> tuple[Any, Any]:
        """Loaded only once a text is not in the cache."""
        transformers.logging.disable_progress_bar()
        model, report = loaded(
            transformers.AutoModelForSequenceClassification, dtype="auto", output_loading_info=True
        )
        if report["missing_keys"]:
            raise TenorError(f"hf:{name} is not a trained classifier: some of its weights are missing.")
        return loaded(transformers.AutoTokenizer), model.eval().to(
            "cuda" if torch.cuda.is_available() else "cpu"
        )

    config = loaded(transformers.AutoConfig)
    labels = [config.id2label[place] for place in range(config.num_labels)]

    def shares(text: str) -> dict[str, float]:
        # Each text goes alone, so that its answer does not depend on its neighbours.
        tokenizer, model = parts()
        size = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", _WINDOW), _WINDOW)
        windows = tokenizer(text, truncation=True, max_length=size, return_overflowing_tokens=True)[
            "input_ids"
        ]
        with torch.inference_mode():
            total: Any = sum(
                len(window) * model(torch.tensor([window], device=model.device)).logits[0].double().softmax(0)
                for window in windows
            )
        return dict(zip(labels, (total / total.sum()).tolist(), strict=True))

    # The weights' own files tell one version from the next. On the hub, they lie in a folder for each commit.
    folder = (
        Path(name)
        if Path(name).is_dir()
        else Path(transformers.utils.cached_file(name, "config.json")).parent
    )
    files = sorted((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in folder.iterdir())
    version = f"{folder.resolve()} {files}" if Path(name).is_dir() else f"{name} {folder.name}"
    return Backend(
        lambda texts: [shares(text) for text in texts], f"hf:{version}", _BATCH, labels=labels, prepare=parts
    )
