"""ResNet-18 for grey pictures, under the names that its published weights use."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

PRETRAINED = "timm/resnet18.a1_in1k"


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1, _ = layer(inputs, outputs, stride=stride)
        self.conv2, self.bn2, _ = layer(outputs, outputs)
        self.downsample = layer(inputs, outputs, 1, stride)[:2] if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        return (change + self.downsample(x)).relu()


class ResNet(nn.Module):
    """Its first `blocks` of eight. Gives each stage's output, from a quarter of the size down."""

    def __init__(self, blocks: int) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = layer(1, 64, 7, stride=2).requires_grad_(False)
        widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
        chain = [Residual(*widths[block : block + 2]) for block in range(blocks)]
        self.stages = [nn.Sequential(*chain[first : first + 2]) for first in range(0, blocks, 2)]
        for number, stage in enumerate(self.stages, 1):
            self.add_module(f"layer{number}", stage)
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        weights["conv1.weight"] = weights["conv1.weight"].sum(1, keepdim=True)
        self.load_state_dict({name: weights[name] for name in self.state_dict()})

    def forward(self, grey: Tensor) -> list[Tensor]:
        outputs = [functional.max_pool2d(self.bn1(self.conv1(grey)).relu(), 3, 2, 1)]
        for stage in self.stages:
            outputs.append(stage(outputs[-1]))
        return outputs[1:]


def layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="bilinear")
