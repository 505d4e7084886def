"""A Hugging Face text classifier as a second stage."""

from functools import cache
from pathlib import Path
from typing import Any

from tenor.errors import TenorError, missing_extra
from tenor.second_stage.replies import Backend

_BATCH_SIZE, _MAX_WINDOW_TOKENS = 8, 512


def from_hugging_face(name: str) -> Backend:
    """A long text is read in windows, whose probabilities are averaged by length."""
    try:
        import torch
        import transformers
    except ImportError as error:
        raise missing_extra("hf:", "transformers") from error

    def from_pretrained(auto_class: Any, **options: Any) -> Any:
        try:
            return auto_class.from_pretrained(name, trust_remote_code=False, **options)
        except (OSError, ValueError, RuntimeError) as error:
            raise TenorError(f"Cannot load hf:{name}: {str(error).splitlines()[0]}") from error

    @cache
    def tokenizer_and_model() -> tuple[Any, Any]:
        """Loaded only once a text is not in the cache."""
        transformers.logging.disable_progress_bar()
        model, loading_info = from_pretrained(
            transformers.AutoModelForSequenceClassification, dtype="auto", output_loading_info=True
        )
        if loading_info["missing_keys"]:
            raise TenorError(f"hf:{name} is not a trained classifier: some of its weights are missing.")
        device = "cuda" if torch.cuda.is_available() else "cpu"
        return from_pretrained(transformers.AutoTokenizer), model.eval().to(device)

    config = from_pretrained(transformers.AutoConfig)
    labels = [config.id2label[index] for index in range(config.num_labels)]

    def probabilities(text: str) -> dict[str, float]:
        # Each text goes alone, so that its answer does not depend on its neighbours.
        tokenizer, model = tokenizer_and_model()
        positions = getattr(config, "max_position_embeddings", _MAX_WINDOW_TOKENS)
        size = min(tokenizer.model_max_length, positions, _MAX_WINDOW_TOKENS)
        encoded = tokenizer(text, truncation=True, max_length=size, return_overflowing_tokens=True)
        with torch.inference_mode():
            total: Any = sum(
                len(window) * model(torch.tensor([window], device=model.device)).logits[0].double().softmax(0)
                for window in encoded["input_ids"]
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
        lambda texts: [probabilities(text) for text in texts],
        f"hf:{version}",
        _BATCH_SIZE,
        labels=labels,
        prepare=tokenizer_and_model,
    )
