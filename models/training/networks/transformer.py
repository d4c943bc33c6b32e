"""DINOv2-small for grey pictures, under the names that its published weights use."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

PRETRAINED = "timm/vit_small_patch14_dinov2.lvd142m"
WIDTH = 384
PATCH = 14
_HEADS = 6
_FROZEN_BLOCKS = 3


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.attn = nn.ModuleDict(
            {"qkv": nn.Linear(WIDTH, 3 * WIDTH), "proj": nn.Linear(WIDTH, WIDTH)}
        )
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(WIDTH, 4 * WIDTH), "fc2": nn.Linear(4 * WIDTH, WIDTH)}
        )
        self.ls1, self.ls2 = (nn.ParameterDict({"gamma": torch.ones(WIDTH)}) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        count, tokens = map(int, x.shape[:2])
        qkv = self.attn.qkv(self.norm1(x)).reshape(count, tokens, 3 * _HEADS, WIDTH // _HEADS)
        query, key, value = qkv.transpose(1, 2).split(_HEADS, 1)
        weights = (query @ key.transpose(2, 3) * (WIDTH // _HEADS) ** -0.5).softmax(3)
        attended = (weights @ value).transpose(1, 2).reshape(count, tokens, WIDTH)
        x = x + self.ls1.gamma * self.attn.proj(attended)
        return x + self.ls2.gamma * self.mlp.fc2(functional.gelu(self.mlp.fc1(self.norm2(x))))


class Transformer(nn.Module):
    """(n, 1, size, size) to (n, 1 + patches, WIDTH): the whole picture's token comes first."""

    def __init__(self, size: int) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        self.embed = nn.Conv2d(1, WIDTH, PATCH, PATCH).requires_grad_(False)
        self.embed.weight.copy_(weights["patch_embed.proj.weight"].sum(1, keepdim=True))
        self.embed.bias.copy_(weights["patch_embed.proj.bias"])
        first, grid = weights["pos_embed"][:, :1], weights["pos_embed"][:, 1:]
        grid = grid.transpose(1, 2).unflatten(2, (37, 37))
        grid = functional.interpolate(grid, size // PATCH, mode="bicubic", antialias=True)
        self.register_buffer("places", grid.flatten(2).transpose(1, 2))
        self.register_buffer("whole", weights["cls_token"] + first)
        self.blocks = nn.Sequential(*(Block() for _ in range(12)))
        self.blocks[:_FROZEN_BLOCKS].requires_grad_(False)
        self.norm = nn.LayerNorm(WIDTH, 1e-6)
        self.load_state_dict({n: weights.get(n, own) for n, own in self.state_dict().items()})

    def forward(self, grey: Tensor, kept: Tensor | None = None) -> Tensor:
        """`kept` is (n, k): the only patches to look at, which makes training quicker."""
        patches = self.embed(grey).flatten(2).transpose(1, 2) + self.places
        whole = self.whole
        if kept is not None:
            patches = patches.take_along_dim(kept[..., None], 1)
            whole = whole.expand(len(grey), 1, WIDTH)
        return self.norm(self.blocks(torch.cat([whole, patches], 1)))
