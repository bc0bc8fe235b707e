"""Models with random weights, each with one input."""

from collections.abc import Callable

import torch  # type: ignore[import-not-found]
from torch import Tensor, nn
from torchvision import models  # type: ignore[import-not-found]


class Wired(nn.Module):  # type: ignore[misc]
    """`forward` is a function of the input and the parts."""

    def __init__(self, function: Callable[..., Tensor], *parts: nn.Module) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x, *self.parts)


def residual(*parts: nn.Module) -> nn.Module:
    return Wired(lambda x, block: x + block(x), nn.Sequential(*parts))


def perceptron(activation: type, *sides: int) -> nn.Module:
    pairs = zip(sides, sides[1:])
    return nn.Sequential(*(m for a, b in pairs for m in (nn.Linear(a, b), activation())))


def recurrent(
    cell: type, inputs: int, hidden: int, layers: int, outputs: int, ways: int = 1
) -> nn.Module:
    cells = cell(inputs, hidden, layers, batch_first=True, bidirectional=ways == 2)
    head = nn.Linear(ways * hidden, outputs)
    return Wired(lambda x, a, b: torch.sigmoid(b(a(x)[0])), cells, head)


def dilated(channels: int, taps: int, gap: int) -> nn.Module:
    return nn.Conv1d(channels, channels, taps, dilation=gap, padding=gap * (taps // 2))


def wavenet() -> nn.Module:
    gaps = [1, 2, 4, 8, 16] * 4
    blocks = (residual(dilated(16, 3, gap), nn.Tanh(), nn.Conv1d(16, 16, 1)) for gap in gaps)
    return nn.Sequential(nn.Conv1d(1, 16, 1), *blocks, nn.Conv1d(16, 1, 1))


def transformer(width: int, layers: int, heads: int) -> nn.Module:
    block = nn.TransformerEncoderLayer(width, heads, 4 * width, 0.0, "gelu", batch_first=True)
    return nn.TransformerEncoder(block, layers, enable_nested_tensor=False)


def on_tokens(width: int, network: nn.Module, count: int) -> tuple[nn.Module, Tensor]:
    return nn.Sequential(nn.Embedding(30522, width), network), torch.randint(30000, (1, count))


def on_image(network: nn.Module, side: int = 224, channels: int = 3) -> tuple[nn.Module, Tensor]:
    return network, torch.randn(1, channels, side, side)


def keyword_spotter() -> nn.Module:
    layers = [nn.Conv2d(1, 32, (10, 4), 2), nn.ReLU()]
    for _ in range(4):
        layers += [nn.Conv2d(32, 32, 3, groups=32, padding=1), nn.Conv2d(32, 32, 1), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 12))


def tabular() -> nn.Module:
    blocks = (residual(nn.LayerNorm(64), perceptron(nn.ReLU, 64, 64, 64)) for _ in range(8))
    return nn.Sequential(nn.Linear(20, 64), *blocks, nn.Linear(64, 2), nn.Softmax(-1))


def sensor() -> nn.Module:
    stages = ((nn.Conv1d(a, 16, 5), nn.ReLU(), nn.MaxPool1d(2)) for a in (3, 16, 16))
    return nn.Sequential(*(m for stage in stages for m in stage), nn.Flatten(), nn.Linear(64, 6))


def vocoder() -> nn.Module:
    layers = [nn.Conv1d(80, 128, 7, padding=3)]
    for channels, factor in ((64, 8), (32, 8), (16, 4)):
        layers.append(nn.ConvTranspose1d(2 * channels, channels, 2 * factor, factor, factor // 2))
        layers += [residual(nn.LeakyReLU(), dilated(channels, 7, gap)) for gap in (1, 3, 5)]
    return nn.Sequential(*layers, nn.Conv1d(16, 1, 7, padding=3), nn.Tanh())


def unet(outer: int, inner: int, depth: int) -> nn.Module:
    def convolved(a: int, b: int) -> nn.Module:
        return nn.Sequential(nn.Conv2d(a, b, 3, padding=1), nn.GroupNorm(4, b), nn.SiLU())

    if depth == 0:
        return convolved(outer, outer)
    below = nn.Sequential(nn.MaxPool2d(2), unet(inner, 2 * inner, depth - 1), nn.Upsample(None, 2))
    skip = Wired(lambda x, part: torch.cat([x, part(x)], 1), below)
    return nn.Sequential(convolved(outer, inner), skip, convolved(2 * inner, outer))


def vision_transformer() -> nn.Module:
    patches = Wired(lambda x, cut: cut(x).flatten(2).transpose(1, 2), nn.Conv2d(3, 384, 16, 16))
    return nn.Sequential(patches, transformer(384, 6, 6))


def atari() -> nn.Module:
    stages = ((4, 32, 8, 4), (32, 64, 4, 2), (64, 64, 3, 1))
    layers = (m for stage in stages for m in (nn.Conv2d(*stage), nn.ReLU()))
    return nn.Sequential(*layers, nn.Flatten(), perceptron(nn.ReLU, 3136, 512, 18))


def super_resolution() -> nn.Module:
    stages = ((1, 64, 5), (64, 32, 3), (32, 9, 3))
    layers = (m for a, b, k in stages for m in (nn.Conv2d(a, b, k, padding=k // 2), nn.Tanh()))
    return nn.Sequential(*layers, nn.PixelShuffle(3))


def pointnet() -> nn.Module:
    stages = ((3, 64), (64, 128), (128, 1024))
    layers = (m for a, b in stages for m in (nn.Conv1d(a, b, 1), nn.ReLU()))
    return nn.Sequential(*layers, Wired(lambda x: x.amax(2)), perceptron(nn.ReLU, 1024, 512, 40))


def mixer() -> nn.Module:
    def mixing(side: int) -> nn.Module:
        block = residual(nn.LayerNorm(side), perceptron(nn.GELU, side, 512), nn.Linear(512, side))
        return Wired(lambda x, part: part(x).transpose(1, 2), block)

    return nn.Sequential(*(mixing(side) for side in (256, 196) * 4))


Makers = dict[str, Callable[[], tuple[nn.Module, Tensor]]]

# The constants of model/predict/runtime.cpp were chosen with these.
TUNED_ON: Makers = {
    "policy_mlp": lambda: (perceptron(nn.Tanh, 48, 512, 256, 128, 12), torch.randn(1, 48)),
    "denoiser_gru": lambda: (recurrent(nn.GRU, 161, 400, 2, 161), torch.randn(1, 1, 161)),
    "amp_lstm": lambda: (recurrent(nn.LSTM, 1, 40, 1, 1), torch.randn(1, 512, 1)),
    "amp_wavenet": lambda: (wavenet(), torch.randn(1, 1, 128)),
    "bert_tiny_512": lambda: on_tokens(128, transformer(128, 2, 2), 512),
    "minilm_16": lambda: on_tokens(384, transformer(384, 6, 12), 16),
    "mobilenet_v3_small": lambda: on_image(models.mobilenet_v3_small()),
    "resnet18": lambda: on_image(models.resnet18()),
    "sensor_cnn": lambda: (sensor(), torch.randn(1, 3, 64)),
    "voice_detector": lambda: (recurrent(nn.GRU, 24, 32, 3, 1), torch.randn(1, 1, 24)),
    "tagger_bilstm": lambda: on_tokens(128, recurrent(nn.LSTM, 128, 256, 2, 20, ways=2), 40),
    "vocoder": lambda: (vocoder(), torch.randn(1, 80, 32)),
    "encoder_128": lambda: on_tokens(256, transformer(256, 4, 4), 128),
    "atari_dqn": lambda: on_image(atari(), 84, 4),
    "super_resolution": lambda: on_image(super_resolution(), 128, 1),
}
HELD_OUT: Makers = {
    "tabular_resnet": lambda: (tabular(), torch.randn(1, 20)),
    "keyword_spotter": lambda: (keyword_spotter(), torch.randn(1, 1, 49, 10)),
    "ranker_256": lambda: (perceptron(nn.ReLU, 512, 1024, 512, 256, 1), torch.randn(256, 512)),
    "unet_128": lambda: on_image(unet(4, 32, 3), 128, 4),
    "vit_small": lambda: on_image(vision_transformer()),
    "shufflenet_v2": lambda: on_image(models.shufflenet_v2_x1_0()),
    "squeezenet": lambda: on_image(models.squeezenet1_1()),
    "convnext_tiny": lambda: on_image(models.convnext_tiny()),
    "autoencoder": lambda: (perceptron(nn.ELU, 40, 32, 16, 8, 16, 32, 40), torch.randn(1, 40)),
    "speller_lstm": lambda: (recurrent(nn.LSTM, 64, 128, 1, 64), torch.randn(1, 24, 64)),
    "pointnet": lambda: (pointnet(), torch.randn(1, 3, 1024)),
    "mlp_mixer": lambda: (mixer(), torch.randn(1, 196, 256)),
}


def build(name: str) -> tuple[nn.Module, Tensor]:
    torch.manual_seed(1)
    network, x = (TUNED_ON | HELD_OUT)[name]()
    return network.eval(), x
