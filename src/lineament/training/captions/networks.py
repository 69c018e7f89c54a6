"""Build the networks that a recipe of CGFR describes: the frozen face encoder, and all that is trained."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers
from torch import Tensor, nn

from lineament.errors import ModelError, reason, require_extra
from lineament.models.cards import MINILM, SFACE, EncoderCard
from lineament.models.other_encoders import BUFFALO_S
from lineament.nn.cgfr.cfam import Cfam, LinearFusion
from lineament.nn.cgfr.network import CaptionNetwork
from lineament.nn.cgfr.text import VOCABULARY, BiLstm, Tfrm
from lineament.training.afrn.networks import build_network
from lineament.training.afrn.recipe import Model
from lineament.training.captions.recipe import CaptionModel

_IR_LOCAL_STAGES = 4  # the stem and three stages


class ReadyEncoder(NamedTuple):
    """A face encoder that the product runs from its own file, and its map I of 14 x 14."""

    card: EncoderCard
    local_tensor: str
    channels: int


# In buffalo-s, as in the paper's IR-18, I is what the third stage gives; and like IR-18 it is not quantised.
_BUFFALO_S = BUFFALO_S.model_copy(update={"int8_ranges": ()})
READY = {"sface": ReadyEncoder(SFACE, "conv_12_relu", 512), "buffalo-s": ReadyEncoder(_BUFFALO_S, "473", 256)}


class FrozenIr(nn.Module):
    """RGB values of 0 to 255, B x 3 x 112 x 112 -> the embedding v, and the local map I."""

    def __init__(self, model: CaptionModel) -> None:
        super().__init__()
        assert model.face != "buffalo-s"
        described = Model(backbone=model.face, weights=model.weights, alignment="five-point-112", head="linear")
        network = build_network(described)
        stages = list(network.backbone)
        self.early, self.late = nn.Sequential(*stages[:_IR_LOCAL_STAGES]), nn.Sequential(*stages[_IR_LOCAL_STAGES:])
        self.head = network.head
        self.requires_grad_(False).eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        local = self.early(pixels)
        return self.head(self.late(local)), local


def face_shape(model: CaptionModel) -> tuple[int, int]:
    """The channels of I, and the length of v."""
    ready = READY.get(model.face)
    return (ready.channels, ready.card.dimensions) if ready else (256, 512)


def build_caption_network(model: CaptionModel) -> tuple[CaptionNetwork, Tokenizer | None]:
    """Build all that CGFR trains. A BERT comes with its tokenizer."""
    text: Tfrm | BiLstm
    tokenizer = None
    if model.text == "bilstm":
        text = BiLstm()
    elif model.frozen_text:
        text = Tfrm(MINILM.width, None)
    else:
        encoder, width, tokenizer = _pretrained_bert(model.text)
        text = Tfrm(width, encoder)
    channels, dimensions = face_shape(model)
    fusion = (
        LinearFusion(dimensions, text.width, model.dimensions)
        if model.fusion == "linear"
        else Cfam(
            model.fusion,
            channels,
            dimensions,
            model.dimensions,
            conditioned=model.conditioned,
            local_channels=model.local_channels,
        )
    )
    return CaptionNetwork(text, fusion, channels, dimensions, unit_faces=model.face.startswith("adaface")), tokenizer


def word_tokenizer(captions: Iterable[str]) -> Tokenizer:
    """Make the BiLSTM's tokenizer: lower-case runs of letters and digits, and one token for all other words."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"[^\p{L}\p{N}]+"), "removed")
    trainer = trainers.WordLevelTrainer(vocab_size=VOCABULARY, special_tokens=["[UNK]"], show_progress=False)
    tokenizer.train_from_iterator(captions, trainer)
    return tokenizer


def _pretrained_bert(name: str) -> tuple[nn.Module, int, Tokenizer]:
    require_extra("train", "transformers", name, ModelError)
    import transformers  # slow, and no other recipe needs it
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        encoder = transformers.AutoModel.from_pretrained(name, use_safetensors=True, dtype=torch.float32)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name).backend_tokenizer
    except Exception as error:  # of the hub, the files or the library
        raise ModelError(f"{name}: cannot load this text encoder ({reason(error)}); see model.text") from error
    return encoder.train(), encoder.config.hidden_size, tokenizer
