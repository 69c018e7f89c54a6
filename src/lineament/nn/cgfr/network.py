"""Everything of CGFR that is trained. The frozen face encoder's outputs are its inputs."""

from torch import Tensor, nn
from torch.nn import functional

from lineament.nn.cgfr.cfam import Cfam, LinearFusion
from lineament.nn.cgfr.text import BiLstm, Text, Tfrm


class CaptionNetwork(nn.Module):
    """CGFR's trained parts. AdaFace gives v at unit length, so `unit_faces` does the same."""

    def __init__(
        self, text: Tfrm | BiLstm, fusion: Cfam | LinearFusion, channels: int, face_dimensions: int, *, unit_faces: bool
    ) -> None:
        super().__init__()
        self.text, self.fusion, self._unit_faces = text, fusion, unit_faces
        # The image half of TFRM, which serves only its losses.
        self.to_regions = nn.Sequential(nn.Conv2d(channels, text.width, 1), nn.LeakyReLU())
        self.to_joint = nn.Linear(face_dimensions, text.width)

    def forward(self, local: Tensor, face: Tensor, tokens: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The fused embedding, and the caption's own."""
        text = self.text(tokens, mask > 0)
        return self.fuse(local, face, text), text.caption

    def fuse(self, local: Tensor, face: Tensor, text: Text) -> Tensor:
        fused: Tensor = self.fusion(local, self._scaled(face), text)
        return fused

    def regions(self, local: Tensor) -> Tensor:
        """R: B x 196 x width."""
        return functional.normalize(self.to_regions(local).flatten(2).mT, dim=2)

    def joint(self, face: Tensor) -> Tensor:
        """g: B x width, before its normalisation."""
        projected: Tensor = self.to_joint(self._scaled(face))
        return projected

    def _scaled(self, face: Tensor) -> Tensor:
        return functional.normalize(face) if self._unit_faces else face
