"""The cards of other publishers' encoders, which are fetched only on request."""

from lineament.models.cards import PUBLIC_SOURCE, Blocks, EncoderCard, ModelFile

BUFFALO_S = EncoderCard(
    name="buffalo-s",
    summary="The encoder of InsightFace's buffalo_s, a MobileFaceNet, from Immich's mirror",
    file=ModelFile(
        repository="immich-app/buffalo_s",
        name="buffalo_s_recognition.onnx",
        hub_name="recognition/model.onnx",
        sha256="9cc6e4a75f0e2bf0b1aed94578f144d15175f357bdc05e815e5c4a02b319eb4f",
    ),
    licence="Research only",
    commercial_use=False,
    training_data="Chosen by its publisher, InsightFace",
    channel_order="RGB",
    pixel_mean=127.5,
    pixel_scale=127.5,
    alignment="five-point-112",
    embedding_space="buffalo-s",
    dimensions=512,
    blocks=Blocks(tensor="513", grid=7),
    calibration="buffalo-s.json",
    calibration_source=PUBLIC_SOURCE,
    # From int8-ranges.json, which `lineament export buffalo-s --data` writes.
    int8_ranges=(
        (-0.48, 2.19),
        (-0.62, 2.23),
        (-1.5, 1.15),
        (-0.31, 1.35),
        (-1.67, 1.31),
        (-0.21, 1.49),
        (-1.6, 1.38),
        (-0.5, 1.78),
        (-1.74, 2.48),
        (-0.62, 2.23),
        (-2.53, 2.62),
        (-0.68, 1.53),
        (-0.94, 1.3),
        (-0.06, 1.03),
        (-0.98, 1.32),
        (-0.12, 1.32),
        (-1.01, 1.35),
        (-0.17, 1.47),
        (-1.15, 1.44),
        (-0.35, 1.63),
        (-1.32, 1.54),
        (-0.36, 1.3),
        (-1.51, 1.62),
        (-0.44, 1.31),
        (-1.93, 1.86),
        (-0.43, 1.19),
        (-1.05, 1.17),
        (-0.5, 1.0),
        (-1.1, 1.24),
        (-0.49, 1.19),
        (-1.69, 1.66),
        (-0.14, 0.84),
        (-1.13, 1.65),
    ),
)


def _larger(name: str, summary: str, file: ModelFile, licence: str, training_data: str) -> EncoderCard:
    return EncoderCard(
        name=name,
        summary=summary,
        file=file,
        licence=licence,
        commercial_use=licence == "Apache-2.0",
        training_data=training_data,
        channel_order="RGB",
        pixel_mean=127.5,
        pixel_scale=127.5,
        tested=False,
        alignment="five-point-112",
        embedding_space=name,
        dimensions=512,
    )


LARGER = (
    _larger(
        "adaface-ir18",
        "AdaFace's IR-18 (Kim, Jain and Liu 2022)",
        ModelFile(
            name="adaface_ir18_webface4m.safetensors",
            repository="minchul/cvlface_adaface_ir18_webface4m",
            revision="0dd53f188fa27968b0a1326970ebf4aeb37ce2ca",
            hub_name="model.safetensors",
            sha256="3a416518b11ece107b43385fc3678aad1d4f2405fde9f58f0be7f530230e368b",
        ),
        "Research only",
        "WebFace4M",
    ),
    _larger(
        "adaface-ir101",
        "AdaFace's IR-101 (Kim, Jain and Liu 2022)",
        ModelFile(
            name="adaface_ir101_webface12m.safetensors",
            repository="minchul/cvlface_adaface_ir101_webface12m",
            hub_name="model.safetensors",
            sha256="2ea535a43877bd3de8091903935c783ce335be66a9f8917fae9a7a18ae4bbf56",
        ),
        "Research only",
        "WebFace12M",
    ),
    _larger(
        "auraface",
        "AuraFace v1, by fal",
        ModelFile(
            name="glintr100.onnx",
            repository="fal/AuraFace-v1",
            revision="af6d057c9b0ec4071d4c49c80e3539258798b609",
            sha256="a7933ea5330113b01c9b60351d8f4c33003f145d8470ac5f0e52ee2effe25c60",
        ),
        "Apache-2.0",
        "Chosen by its publisher, fal",
    ),
    _larger(
        "buffalo-l",
        "The encoder of InsightFace's buffalo_l, from Immich's mirror",
        ModelFile(
            name="buffalo_l_recognition.onnx",
            repository="immich-app/buffalo_l",
            hub_name="recognition/model.onnx",
            sha256="4c06341c33c2ca1f86781dab0e829f88ad5b64be9fba56e56bc9ebdefc619e43",
        ),
        "Research only",
        "Chosen by its publisher, InsightFace",
    ),
)
