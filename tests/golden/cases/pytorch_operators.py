"""PyTorch's operators, as export() gives them and decomposed. Each case has several."""

import torch
import torch.nn.functional as F
from arrays import array, booleans, integers, positive, reals
from pytorch_oracle import both_forms, case
from torch import nn

aten = torch.ops.aten
IMAGE = (2, 4, 6, 7)


def pointwise():
    unary = "neg square ceil floor trunc relu reciprocal exp expm1 sin cos atan sinh cosh tanh asinh erf erfc sigmoid"
    unary += " abs isnan isinf isfinite round sign frac exp2 deg2rad logical_not"
    yield from both_forms("unary", lambda x: [getattr(torch, name)(x) for name in unary.split()], (2, 5))
    logarithms = ("sqrt", "rsqrt", "log", "log2", "log10", "log1p")
    yield case("logarithms", lambda x: [getattr(torch, name)(x) for name in logarithms], positive(7))
    activations = "silu hardsigmoid hardswish relu6 selu gelu leaky_relu celu elu softplus mish hardtanh glu logsigmoid"
    yield from both_forms("activations", lambda x: [getattr(F, name)(x * 3) for name in activations.split()], (2, 6))
    yield case(
        "activations with settings",
        lambda x, slope: [
            F.gelu(x, approximate="tanh"),
            F.prelu(x, slope),
            F.threshold(x, 0.5, 9),
            F.softshrink(x),
            F.softplus(x, 2, 1),
            aten.elu(x, 2, 3, 4),
            x.clamp(-1, 0.5),
            x.clamp(min=slope[:, None]),
            (x / x.relu()).nan_to_num(1, 2, 3),
        ],
        (2, 3, 4),
        (3,),
    )
    yield from both_forms(
        "binary",
        lambda a, b: [
            a + b,
            a.sub(b, alpha=2),
            1 - a,
            a * b,
            a / b,
            a // b,
            a % b,
            a.fmod(b),
            a.div(b, rounding_mode="trunc"),
            2**a,
            a**2,
            a.maximum(b),
            a.atan2(b),
            a < b,
            a >= 0,
            a.lerp(b, 0.25),
            a.addcmul(b, b, value=2),
            torch.where(a > 0, a, 0.0),
            a.masked_fill(b > 0, -3),
            a.isclose(b),
        ],
        (2, 3),
        (3,),
    )
    yield from both_forms(
        "promotion",
        lambda real, whole, flag: [
            real + whole,
            whole / 2,
            whole * 0.5,
            whole < 1.5,
            whole + flag,
            flag.sum(),
            whole.int() + whole[0],
            whole.sqrt(),
            torch.cat([real, whole]),
            flag & (whole > 1),
            ~flag,
            whole & 6,
            whole << 1,
            flag.cumsum(0),
            real.to(torch.int32),
            real.view(torch.int32),
            whole.type_as(real),
            -whole // 2,
        ],
        (4,),
        integers(0, 9, 4),
        booleans(4),
    )


def movement():
    yield from both_forms(
        "shapes",
        lambda x: [
            x.flatten(1),
            x.flatten(1, 2),
            x.reshape(-1, x.shape[3]),
            x.unflatten(1, (2, -1)),
            x[:, :1].squeeze(1),
            x.unsqueeze(2).expand(-1, -1, 2, -1, -1),
            x.permute(0, 2, 3, 1),
            x.transpose(1, 2),
            x.movedim(1, -1),
            x.flip(1, 3),
            x.roll((1, -2), (2, 3)),
            x.repeat(2, 1, 1, 2),
            x.repeat_interleave(2, 1),
            x.view_as(x.mT.contiguous()),
            x[:, :1].expand_as(x),
        ],
        IMAGE,
        open_axes=[(0, 3)],
    )
    yield from both_forms(
        "cuts and joins",
        lambda x: [
            x[:, 1:, ::2, -3:],
            x[:, -1],
            x.narrow(2, -3, 2),
            x.chunk(2, 1),
            x.chunk(4, 2),
            x.split(3, 3),
            x.split([1, 3], 1),
            x.unbind(1),
            x.tensor_split(3, 3),
            torch.stack([x, x], 2),
            torch.cat([x, torch.tensor([]), x], 1),
            x.triu(1),
            x.tril(),
            x.diagonal(1, 2, 3),
            x.unfold(3, 3, 2),
        ],
        IMAGE,
        open_axes=[(0,)],
    )
    modes = ("constant", "reflect", "replicate", "circular")
    yield from both_forms(
        "pads", lambda x: [F.pad(x, (1, 2, 0, 1), mode) for mode in modes] + [F.pad(x, (-1, 2), value=3)], IMAGE
    )
    yield from both_forms(
        "creation",
        lambda x: [
            torch.arange(x.shape[0]),
            torch.arange(1, x.shape[1], 2) * 2,
            torch.arange(0.5, 3, 0.75),
            torch.zeros(x.shape[0], 2),
            x.new_ones(3),
            torch.full_like(x, 2),
            torch.full((2,), x.shape[1]),
            torch.eye(3, 2),
            torch.linspace(0, 1, 5),
            torch.meshgrid(x[0], x[:, 0], indexing="xy"),
            F.one_hot(x.argmax(1), 9),
            x * x.numel(),
            x / x.shape[1] ** 0.5,
            x[: x.shape[0] // 2],
        ],
        (6, 5),
        open_axes=[(0, 1)],
    )
    yield case(
        "random",
        lambda x: [
            torch.rand_like(x),
            torch.randn(2, 3),
            torch.randperm(5),
            torch.randint(3, (4,)),
            F.dropout(x, 0.5, True),
        ],
        (2, 3),
        check="shapes",
    )
    yield case(
        "strides",
        lambda x: [x.as_strided((2, 2), (1, 3), 1), (x.t() + 1).as_strided((3,), (2,)), x[1].as_strided((2,), (2,))],
        (3, 4),
    )


def indexing():
    yield from both_forms(
        "gathers",
        lambda x, at: [
            x[at],
            x[:, at, at],
            x[at, :, at],
            x[:, at[:, None], at],
            x.index_select(1, at),
            x.gather(2, at.expand(3, 2, 3)),
            x.take(at),
            x.take_along_dim(at.view(1, 1, 3), 2),
            F.embedding(at, x[0]),
        ],
        (3, 4, 5),
        array([2, 0, 1], "int64"),
    )
    yield from both_forms(
        "scatters",
        lambda x, at: [
            x.index_put((at,), x[0]),
            x.index_put((at, at), x[0, :3], accumulate=True),
            x.index_put((x > 0,), x[0, 0]),
            x.scatter(1, at[None], 7),
            x.scatter_add(1, at[None], x),
            [
                x.scatter_reduce(1, at[None] // 2, x, how, include_self=own)
                for how in ("mean", "amax", "prod")
                for own in (True, False)
            ],
            x.index_add(1, at, x[:, :3]),
            x.index_fill(0, at, 2),
            x.slice_scatter(x[:, :2], 1, 1, None, 2),
            x.select_scatter(x[0], 0, -1),
            x.masked_scatter(x > 0, -x),
        ],
        (4, 5),
        array([2, 0, 1], "int64"),
    )
    yield from both_forms(
        "sizes from data",
        lambda x: [x.nonzero(), x[x > 0], x[x[:, 0] > 0] * 2, torch.where(x > 0), x.masked_select(x < 0)],
        reals(4, 3).round(),
        dynamic=True,
    )
    yield from both_forms(
        "bags",
        lambda table, at, starts: [F.embedding_bag(at, table, starts, mode=mode) for mode in ("sum", "mean", "max")],
        (5, 3),
        integers(0, 5, 6),
        array([0, 2, 2], "int64"),
    )


def reductions():
    yield from both_forms(
        "reductions",
        lambda x: [
            x.sum(),
            x.mean((0, 2), True),
            x.prod(1),
            x.amax(1),
            x.min(),
            x.max(2),
            x.argmin(),
            x.argmax(1, True),
            (x > 1).any(1),
            (x > -1).all(),
            x.var(1),
            x.std(2, correction=0),
            torch.var_mean(x, 0),
            x.logsumexp(1),
            x.norm(dim=1),
            x.norm(3),
            x.cumsum(1),
            x.cumprod(2),
            x.topk(2),
            x.sort(1, True),
            x.argsort(),
            x.diff(),
            x.count_nonzero(1),
            torch.cdist(x, x + 1, 1),
            torch.pdist(x[0]),
            F.normalize(x),
            F.cosine_similarity(x, x + 1),
            torch.bucketize(x, torch.tensor([-1.0, 0.5])),
        ],
        (2, 3, 4),
    )
    yield from both_forms(
        "products",
        lambda a, b: [
            a @ b,
            a[0] @ b,
            a @ b[:, 0],
            a.bmm(a.mT),
            b[0].addmm(a[0], b, alpha=2),
            a.baddbmm(a, b.expand(2, 4, 4), beta=0.5),
            F.linear(a, b, b[0]),
            torch.einsum("bij,jk->bki", a, b),
            b[0].outer(b[1]),
            torch.tensordot(a, b, 1),
            a[..., :3].cross(a[..., 1:], -1),
        ],
        (2, 3, 4),
        (4, 4),
    )
    yield case("determinant", torch.linalg.det, (2, 3, 3))
    yield case(
        "Fourier",
        lambda x: [
            torch.view_as_real(torch.fft.rfft2(x)),
            torch.fft.irfft(torch.fft.rfft(x), norm="ortho"),
            torch.view_as_real(torch.fft.ifft(torch.view_as_complex(x.view(3, 2, 2)))),
        ],
        (3, 4),
        decompose=True,
    )
    yield case(
        "complex parts", lambda a, b: [torch.complex(a, b).angle(), torch.view_as_real(torch.polar(a, b))], (3,), (3,)
    )


def layers():
    torch.manual_seed(0)
    norm = nn.BatchNorm2d(4)
    norm.running_mean.normal_()
    norm.running_var.uniform_(0.5, 2)
    modules = {
        "convolutions": nn.Sequential(
            nn.Conv2d(4, 4, 3, 1, 2, 2, 2),
            norm,
            nn.ReLU(True),
            nn.Conv2d(4, 2, 2, padding="same"),
            nn.ConvTranspose2d(2, 4, 3, 2, 1, 1),
        ).to(memory_format=torch.channels_last),
        "norms": nn.Sequential(
            nn.GroupNorm(2, 4),
            nn.InstanceNorm2d(4),
            nn.LayerNorm(7),
            nn.RMSNorm(7),
            nn.BatchNorm2d(4, affine=False),
            nn.Dropout(),
            nn.Softmax(1),
            nn.LogSoftmax(2),
        ),
    }
    for name, module in modules.items():
        yield from both_forms(name, module, IMAGE, open_axes=[(0,)])
    yield case("no batch axis", nn.Sequential(nn.Conv2d(4, 2, 3), nn.MaxPool2d(2)), IMAGE[1:])
    yield from both_forms(
        "pools",
        lambda x: [
            F.max_pool2d(x, 3, 2, 1),
            F.max_pool2d(x, 2, ceil_mode=True, return_indices=True),
            F.avg_pool2d(x, 3, 2, 1, True, False),
            F.avg_pool2d(x, 2, divisor_override=3),
            F.avg_pool1d(x[0], 2),
            F.max_pool3d(x[None], 2),
            F.adaptive_avg_pool2d(x, 1),
            F.adaptive_avg_pool2d(x, (4, 3)),
            F.adaptive_avg_pool2d(x, (3, 7)),
            F.adaptive_max_pool2d(x, (4, 3), True),
        ],
        IMAGE,
    )
    yield from both_forms(
        "resampling",
        lambda x, theta: [
            F.interpolate(x, scale_factor=2),
            F.interpolate(x, (4, 9), mode="nearest-exact"),
            F.interpolate(x, (9, 5), mode="bilinear"),
            F.interpolate(x, scale_factor=1.5, mode="bilinear", align_corners=True),
            F.pixel_shuffle(x, 2),
            F.pixel_unshuffle(x[..., :6], 2),
            F.grid_sample(x, F.affine_grid(theta, (2, 4, 3, 3), False), align_corners=False),
            F.fold(F.unfold(x, 2, padding=1), (6, 7), 2, padding=1),
        ],
        IMAGE,
        (2, 2, 3),
    )
    nearest = ("nearest", "nearest-exact")
    yield case(
        "nearest by a fraction",
        lambda x: [F.interpolate(x, scale_factor=1.7, mode=mode) for mode in nearest],
        (1, 2, 5, 9),
    )
    yield case(
        "masked softmax",
        lambda x, mask: aten._safe_softmax(x.masked_fill(mask, -torch.inf), 1),
        (2, 2),
        array([[True, True], [True, False]], "bool"),
    )
    yield case("distances and counts", lambda x, y: [F.pairwise_distance(x, y), x.histc(4, -1, 1)], (3, 5), (5,))
    attend = F.scaled_dot_product_attention
    hidden_row = booleans(3, 5) & array([[True], [False], [True]], "bool")
    yield from both_forms(
        "attention",
        lambda q, k, mask: [attend(q, k, k, mask, enable_gqa=True), attend(q, q, q, is_causal=True, scale=0.3)],
        (2, 4, 3, 8),
        (2, 2, 5, 8),
        hidden_row,
        open_axes=[(0,), (0,), ()],
    )
    for layer in (
        nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True),
        nn.GRU(3, 4),
        nn.RNN(3, 4, nonlinearity="relu", bias=False),
    ):
        yield case(type(layer).__name__, layer, (2, 5, 3))
    for cell in (nn.LSTMCell(3, 4), nn.GRUCell(3, 4)):
        yield case(type(cell).__name__, cell, (2, 3))
    yield case(
        "losses",
        lambda x, at: [F.cross_entropy(x, at), F.nll_loss(x, at, reduction="none"), F.mse_loss(x, x * 2)],
        (3, 4),
        integers(0, 4, 3),
    )


def gradients():
    def all_of(x, weight, at):
        made = []
        for transposed in (False, True):
            settings = ([2, 1], [1, 0], [1, 2], transposed, [0, 0], 2)
            result = aten.convolution(x, weight, None, *settings)
            made += aten.convolution_backward(result, x, weight, [4], *settings, [True] * 3)
        window = ([3, 2], [2, 2], [1, 0])
        pooled, places = aten.max_pool2d_with_indices(x, *window)
        made.append(aten.max_pool2d_with_indices_backward(pooled, x, *window, [1, 1], False, places))
        made.append(aten.avg_pool2d_backward(aten.avg_pool2d(x, *window, True, False), x, *window, True, False, None))
        made.append(aten._adaptive_avg_pool2d_backward(x[..., :4, :3], x))
        scale = x[0, 0, 0]
        _, mean, deviation = aten.native_layer_norm(x, [7], scale, scale, 1e-5)
        made += aten.native_layer_norm_backward(x.cos(), x, [7], mean, deviation, scale, scale, [True] * 3)
        _, mean, deviation = aten.native_group_norm(x, scale[:4], None, 2, 4, 42, 2, 1e-5)
        made += aten.native_group_norm_backward(x.cos(), x, mean, deviation, scale[:4], 2, 4, 42, 2, [True] * 3)
        return [*made, aten.embedding_dense_backward(x[0, 0], at, 4, 1, False)]

    yield case("gradients", all_of, IMAGE, (4, 2, 3, 2), integers(0, 4, 6))


def writes():
    def through_slices(x):
        y = x * 2
        early = y[:, 1:]
        y[:, :2].mul_(3)
        y[0] = x[1]
        y[1, ::2] += 1
        return y, early + 0

    def through_other_views(x):
        y = x + 1
        y.view(-1)[3:6].zero_()
        y.t()[0].neg_()
        y.diagonal().add_(10)
        left, right = y.chunk(2, 1)
        right.add_(left)
        y.permute(1, 0).unsqueeze(0)[..., 0].fill_(5)
        return y, right

    def into_copies(x):
        y = x + 1
        y.t().reshape(-1).zero_()
        y.t().contiguous().zero_()
        y.double().zero_()
        y.contiguous().mul_(2)
        y.flatten().add_(1)
        return y

    def into_an_input(x):
        x[0].relu_()
        x[x < 0] = 7
        return x + 1

    for function in (through_slices, through_other_views, into_copies, into_an_input):
        yield from both_forms("writes " + function.__name__.replace("_", " "), function, (3, 4))
    # PyTorch's decomposition makes this dropout a copy, which changes the result.
    yield case("writes through dropout", lambda x: [y := x + 1, F.dropout(y, training=False).add_(1)][0], (3,))


def control():
    def branch(x):
        return torch.cond(x.sum() > 0, lambda y: y.sin() * x.shape[0], lambda y: y.cos(), (x,))

    def loop(x, count):
        return torch.while_loop(lambda at, y: at < count, lambda at, y: (at + 1, y * x), (torch.tensor(0), x.clone()))

    def scanned(x):
        return torch._higher_order_ops.scan(lambda total, item: (total + item, total * x[0]), x[0].clone(), x)

    def without_gradients(x):
        with torch.no_grad():
            y = x.exp()
        with torch.autocast("cpu", enabled=False):
            return y + x

    def checked(x, count):
        length = count.item()
        torch._check(length >= 0)
        torch._check(length <= 3)
        return x[:length] * 2

    for sign in (1, -1):
        yield from both_forms("cond", branch, sign * positive(3, 2), open_axes=[(0,)])
    yield case("while_loop", loop, (2, 3), array(3, "int64"))
    yield case("scan", scanned, (4, 2))
    yield case("wrapped blocks", without_gradients, (3,))
    yield case("checked sizes", checked, (3, 2), array(2, "int64"), dynamic=True)


def cases():
    for group in (pointwise, movement, indexing, reductions, layers, gradients, writes, control):
        yield from group()
