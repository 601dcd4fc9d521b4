"""Seeded random models: odd sizes, single channels, extreme scales and zero points, rounding ties, saturation."""

import math

import numpy as np

from tests.support.tflite import Builder

ACTIVATIONS = ("NONE", "NONE", "NONE", "RELU", "RELU", "RELU6", "RELU_N1_TO_1")


class RandomModel(Builder):
    """Each layer method takes an operand of any shape, adds a random layer that suits it, and returns its output."""

    def __init__(self, seed, dtype="int8"):
        super().__init__()
        self.rng = np.random.default_rng(seed)
        self.dtype = dtype
        self.quantized = dtype != "float32"
        self.ties = self.chance(0.25)  # With powers of two for scales, many results lie halfway between two steps.
        self.extras = []  # Results that no later layer reads.
        self.initialiser = None

    def finish(self, *outputs):
        return self.build(*dict.fromkeys([*outputs, *self.extras]))

    # Random choices

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def magnitude(self, low, high):
        exponent = self.rng.uniform(math.log2(low), math.log2(high))
        return 2.0 ** (round(exponent) if self.ties else exponent)

    def gain(self):
        """Near one, so that values neither vanish nor saturate; now and then they do."""
        return self.magnitude(1 / 300, 30) if self.chance(0.1) else self.magnitude(0.6, 1.7)

    def channels(self):
        return self.pick(1, 2, 3, 4, 5, 7, 8, 8, 12, 16, 16, 17, 24, 32, 33)

    def shape(self, rank=None):
        rank = rank or self.pick(1, 2, 3, 4, 4, 4)
        batch = [self.pick(1, 1, 1, 2, 3)] if rank > 1 else []
        return (*batch, *(self.between(1, 11) for _ in range(rank - 2)), self.channels())

    def axis(self, rank):
        return self.between(-rank, rank - 1)

    def quantization(self, scale=None):
        if not self.quantized:
            return None, 0
        if self.dtype == "int16":
            return scale or self.magnitude(2e-5, 2e-3), 0
        return scale or self.magnitude(0.005, 0.3), self.pick(0, -128, 127, self.between(-128, 127), *[-9, 5, 14])

    def values(self, shape, dtype):
        return random_values(self.rng, shape, dtype)

    # Operands

    def source(self, shape=None):
        return self.input(shape or self.shape(), self.dtype, *self.quantization())

    def result(self, shape, scale=None):
        return self.tensor(shape, self.dtype, *self.quantization(scale))

    def rescaled(self, x, shape=None):
        return self.result(x.shape if shape is None else shape, x.scale and x.scale * self.gain())

    def like(self, x, shape, **fields):
        return self.tensor(shape, x.dtype, x.scale, x.zero_point, **fields)

    def peer(self, x, shape):
        """An input or a constant that is quantized as x is."""
        if self.chance(0.3):
            return self.constant(self.values(shape, x.dtype), x.scale, x.zero_point)
        return self.input(shape, x.dtype, x.scale, x.zero_point)

    def ranked(self, x, rank):
        if len(x.shape) == rank:
            return x
        shape = (1,) * rank + x.shape
        return self.reshape(x, (math.prod(shape[: len(shape) - rank + 1]), *shape[len(shape) - rank + 1 :]))

    def weights(self, x, y_scale, shape, axis, per_channel):
        """Weights and a bias, scaled so that outputs spread over their range."""
        count = shape[axis]
        terms = math.prod(shape) // count
        if not self.quantized:
            weights = self.rng.normal(0, terms**-0.5, shape).astype(np.float32)
            return self.constant(weights), self.constant(self.values((count,), "float32"))
        peak = self.pick(127, 127, 127, 127, 2)
        weights = self.rng.integers(-peak, peak + 1, shape).astype(np.int8)
        if self.chance(0.1):
            weights = self.rng.choice(np.array([-128, 127], np.int8), shape)
        spread = math.sqrt(terms) * max(float(np.abs(weights.astype(int)).mean()), 0.5)
        spread *= math.hypot(1, x.zero_point / 60)
        gain = self.gain() / (2 ** round(math.log2(spread)) if self.ties else spread)
        scales = np.array(
            [gain * self.magnitude(0.5, 1) * y_scale / x.scale for _ in range(count if per_channel else 1)]
        )
        scales = scales.astype(np.float32)
        bias_type, step = ("int64", 5000) if self.dtype == "int16" else ("int32", 20)
        bias = self.rng.normal(0, step * spread, count).astype(bias_type)
        return self.constant(weights, scales, axis=axis), self.constant(bias, scales * np.float32(x.scale))

    def window(self, x, dilate=True):
        """Returns the kernel's size, the output's size and the options."""
        padding = self.pick("SAME", "SAME", "VALID")
        square = self.chance(0.6)
        kernel, size, options = [], [], {"padding": padding, "fused_activation_function": self.pick(*ACTIVATIONS)}
        for name, length in zip("hw", x.shape[1:3], strict=True):
            if name == "h" or not square:
                wanted, stride = self.pick(1, 1, 2, 3, 3, 3, 4, 5, 7), self.pick(1, 1, 1, 1, 2, 2, 3)
                dilation = self.pick(1, 1, 1, 1, 1, 2, 3) if dilate else 1
            taps = wanted if padding == "SAME" else min(wanted, (length - 1) // dilation + 1)
            kernel.append(taps)
            size.append(-(-(length - (0 if padding == "SAME" else (taps - 1) * dilation)) // stride))
            options[f"stride_{name}"] = stride
            if dilate:
                options[f"dilation_{name}_factor"] = dilation
        return kernel, size, options

    # Layers with weights or windows

    def conv(self, x):
        x = self.ranked(x, 4)
        kernel, size, options = self.window(x)
        y = self.result((x.shape[0], *size, self.channels()))
        weights, bias = self.weights(x, y.scale, (y.shape[3], *kernel, x.shape[3]), 0, self.chance(0.8))
        return self.op("CONV_2D", [x, weights, bias][: self.pick(2, 3, 3, 3)], y, **options)

    def depthwise(self, x):
        x = self.ranked(x, 4)
        kernel, size, options = self.window(x)
        multiplier = self.pick(1, 1, 2, 3, 8) if x.shape[3] <= 8 else 1
        y = self.result((x.shape[0], *size, x.shape[3] * multiplier))
        weights, bias = self.weights(x, y.scale, (1, *kernel, y.shape[3]), 3, self.chance(0.8))
        inputs = [x, weights, bias][: self.pick(2, 3, 3, 3)]
        return self.op("DEPTHWISE_CONV_2D", inputs, y, depth_multiplier=multiplier, **options)

    def dense(self, x):
        keep = self.chance(0.4)
        depth = x.shape[-1] if keep else math.prod(x.shape[self.between(0, len(x.shape) - 1) :])
        y = self.result((*(x.shape[:-1] if keep else [math.prod(x.shape) // depth]), self.channels()))
        weights, bias = self.weights(x, y.scale, (y.shape[-1], depth), 0, self.chance(0.5))
        options = {"keep_num_dims": keep, "fused_activation_function": self.pick(*ACTIVATIONS)}
        return self.op("FULLY_CONNECTED", [x, weights, self.pick(bias, bias, None)], y, **options)

    def pool(self, kind, x):
        x = self.ranked(x, 4)
        kernel, size, options = self.window(x, dilate=False)
        if self.chance(0.15):
            kernel, size, options["padding"] = x.shape[1:3], (1, 1), "VALID"
        y = self.like(x, (x.shape[0], *size, x.shape[3]))
        return self.op(kind, [x], y, filter_height=kernel[0], filter_width=kernel[1], **options)

    def reduce(self, kind, x):
        rank = len(x.shape)
        axes = [1, 2] if rank == 4 and self.chance(0.4) else [self.axis(rank) for _ in range(self.between(1, rank))]
        keep = self.chance(0.5) or len({axis % rank for axis in axes}) == rank
        shape = np.empty(x.shape).max(tuple({axis % rank for axis in axes}), keepdims=keep).shape
        y = self.rescaled(x, shape) if kind == "MEAN" and self.chance(0.7) else self.like(x, shape)
        return self.op(kind, [x, self.constant(axes)], y, keep_dims=keep)

    def lstm(self, x):
        x = self.ranked(x, 3)
        time_major, units = self.chance(0.3), self.pick(1, 3, 4, 8, 13, 20)
        state = (x.shape[1 if time_major else 0], units)
        hidden_scale = self.magnitude(1 / 160, 1 / 100) / (256 if self.dtype == "int16" else 1)
        y = self.result((*x.shape[:2], units), hidden_scale)
        hidden = self.like(y, state, is_variable=True)
        cell_type = ("int16", 2.0 ** self.between(-15, -9)) if self.quantized else ("float32",)
        cell = self.tensor(state, *cell_type, is_variable=True)
        gate_scale = 2**-13 if self.dtype == "int16" else 2**-5
        direct = [self.weights(x, gate_scale, (units, x.shape[2]), 0, False) for _ in range(4)]
        recurrent = [self.weights(hidden, gate_scale, (units, units), 0, False)[0] for _ in range(4)]
        weights, biases = zip(*direct, strict=True)
        inputs = [x, *weights, *recurrent, *[None] * 3, *biases, None, None, hidden, cell, *[None] * 4]
        options = {"time_major": time_major, "cell_clip": self.pick(0.0, 10.0, 0.7)}
        return self.op("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, y, fused_activation_function="TANH", **options)

    # Layers that work value by value

    def binary(self, kind, x, other=None):
        if other is None:
            shape = x.shape
            if self.chance(0.6):
                shape = [self.pick(1, length) if length > 1 else self.pick(1, 1, 3) for length in shape]
                shape = tuple(shape[self.between(0, len(shape)) :])
            scale, zero_point = self.quantization(x.scale and x.scale * self.gain())
            if self.chance(0.5):
                other = self.constant(self.values(shape, self.dtype), scale, zero_point)
            else:
                other = self.input(shape, self.dtype, scale, zero_point)
        scale = None
        if self.quantized:
            typical = 2**14 if self.dtype == "int16" else 64
            scale = self.gain() * (x.scale * other.scale * typical if kind == "MUL" else 2 * max(x.scale, other.scale))
        y = self.result(np.broadcast_shapes(x.shape, other.shape), scale)
        inputs = [x, other] if self.chance(0.5) else [other, x]
        small = self.quantized and scale < 1e-8  # TFLite Micro refuses a bound of the activation that overflows.
        return self.op(kind, inputs, y, fused_activation_function="NONE" if small else self.pick(*ACTIVATIONS))

    def unary(self, kind, x):
        if kind in ("LOGISTIC", "TANH", "SOFTMAX") and self.quantized:
            x = x if 1e-5 < x.scale < (1 if self.dtype == "int16" else 8) else self.requantize(x, self.result(x.shape))
            narrow = (1 / 128, 0) if kind == "TANH" else (1 / 256, -128)
            y = self.tensor(x.shape, x.dtype, *(narrow if x.dtype == "int8" else (2**-15, 0)))
        elif kind == "HARD_SWISH" and self.quantized:
            x = x if 1e-4 < x.scale < 8 else self.requantize(x, self.result(x.shape))
            y = self.result(x.shape, x.scale * self.magnitude(0.1, 4))
        else:
            y = self.like(x, x.shape) if self.chance(0.3) else self.rescaled(x)
        options = {
            "LEAKY_RELU": {"alpha": self.pick(0.01, 0.2, 0.5, 1.5, -0.3, 0.0)},
            "SOFTMAX": {"beta": self.pick(1.0, 1.0, 0.4, 2.5)},
        }
        return self.op(kind, [x], y, **options.get(kind, {}))

    def spread(self, x):
        """The heart of a layer normalisation."""
        shape = self.pick(x.shape, (*x.shape[:-1], 1), (*x.shape[:-1], 1))
        mean = self.input(shape, x.dtype, *self.quantization(x.scale and x.scale * self.magnitude(0.1, 2)))
        scale = x.scale and (x.scale**2 * self.magnitude(30, 300))
        squares = self.op("SQUARED_DIFFERENCE", [x, mean], self.tensor(x.shape, x.dtype, scale, -128))
        if not self.quantized:
            squares = self.op("SQUARE", [squares], self.result(x.shape))
            squares = self.op("ADD", [squares, self.constant(np.float32(0.5))], self.result(x.shape))
        return self.op("RSQRT", [squares], self.result(x.shape, scale and scale**-0.5 * self.magnitude(0.001, 0.01)))

    def softmax(self, x):
        if x.shape[-1] > 500:  # TFLite Micro aborts when its exponentials add up to 512.
            return x
        if x.dtype == "int8" and 1e-5 < x.scale < 8 and self.chance(0.2):
            self.extras.append(self.op("SOFTMAX", [x], self.tensor(x.shape, "int16", 2**-16, -32768), beta=1.0))
        return self.unary("SOFTMAX", x)

    def requantize(self, x, y):
        if x.scale and y.scale < x.scale / 1000:  # So large a gain overflows in TFLite Micro.
            return self.requantize(self.op("DEQUANTIZE", [x], self.tensor(x.shape, "float32")), y)
        return self.op("QUANTIZE", [x], y)

    def convert(self, x):
        """Through another type, and back."""
        if not self.quantized:
            narrow = self.tensor(x.shape, *self.pick(("int8", 0.02, 3), ("int8", 0.25, -128), ("int16", 2**-12, 0)))
            narrow = self.op("QUANTIZE", [self.source(x.shape)], narrow)
            return self.binary("ADD", x, self.op("DEQUANTIZE", [narrow], self.result(x.shape)))
        through = self.pick("float32", "int8", "int16", "int32", "uint8" if x.dtype == "int8" else "int16")
        if through == "float32":
            middle = self.op("DEQUANTIZE", [x], self.tensor(x.shape, "float32"))
        elif through == "uint8":
            scale, zero_point = self.pick((x.scale, x.zero_point + 128), (x.scale * self.gain(), self.between(0, 255)))
            middle = self.op("QUANTIZE", [x], self.tensor(x.shape, "uint8", scale, zero_point))
            self.extras.append(self.op("DEQUANTIZE", [middle], self.tensor(x.shape, "float32")))
        else:
            steps = 2.0 ** (8 * (np.dtype(x.dtype).itemsize - min(2, np.dtype(through).itemsize)))
            middle = self.tensor(x.shape, through, x.scale * steps * self.magnitude(0.3, 3), self.between(-20, 20))
            self.op("QUANTIZE", [x], middle)
        return self.op("QUANTIZE", [middle], self.rescaled(x))

    # Layers that move values

    def reshape(self, x, shape=None):
        if shape is None:
            cut = self.between(0, len(x.shape))
            shape = self.pick((math.prod(x.shape[:cut]), math.prod(x.shape[cut:])), x.shape[::-1])
        return self.op("RESHAPE", [x, self.constant([-1, *shape[1:]])], self.like(x, shape))

    def flatten_free_batch(self, x):
        """What the converter leaves of a Flatten when the batch size is free."""
        shape = self.op("SHAPE", [x], self.tensor([len(x.shape)], "int32"), out_type="INT32")
        bounds = [self.constant([value]) for value in (0, 1, 1)]
        batch = self.op("STRIDED_SLICE", [shape, *bounds], self.tensor((), "int32"), shrink_axis_mask=1)
        rest = math.prod(x.shape[1:])
        target = self.op("PACK", [batch, self.constant(rest)], self.tensor([2], "int32"), values_count=2)
        return self.op("RESHAPE", [x, target], self.like(x, (x.shape[0], rest)))

    def expand_and_squeeze(self, x):
        axis = self.axis(len(x.shape) + 1)
        wide = self.like(x, np.expand_dims(np.empty(x.shape), axis).shape)
        self.op("EXPAND_DIMS", [x, self.constant([axis])], wide)
        return self.op("SQUEEZE", [wide], self.like(x, x.shape), squeeze_dims=[axis])

    def transpose(self, x):
        order = self.rng.permutation(len(x.shape)).tolist()
        return self.op("TRANSPOSE", [x, self.constant(order)], self.like(x, [x.shape[axis] for axis in order]))

    def pad(self, x):
        amounts = [[self.pick(0, 0, 0, 1, 2) for _ in range(2)] for _ in x.shape]
        if len(x.shape) == 4 and self.chance(0.6):
            amounts[0] = amounts[3] = [0, 0]
        inputs, y = [x, self.constant(amounts)], self.like(x, np.add(x.shape, np.sum(amounts, axis=1)))
        if self.chance(0.3):
            return self.op("PADV2", [*inputs, self.constant(self.values((1,), x.dtype), x.scale, x.zero_point)], y)
        return self.op("PAD", inputs, y)

    def fill(self, x):
        value = self.constant(self.values((), x.dtype), x.scale, x.zero_point)
        return self.binary("ADD", x, self.op("FILL", [self.constant(x.shape), value], self.like(x, x.shape)))

    def interleave(self, x):
        x = self.ranked(x, max(3, len(x.shape)))
        count, *sizes, channels = x.shape
        block = np.array([self.pick(1, 2, 2, 3, 4) for _ in sizes])
        before = self.rng.integers(0, 4, len(sizes))
        margins = np.stack([before, -(before + sizes) % block], axis=1)
        operands = [self.constant(block.tolist()), self.constant(margins.tolist())]
        padded = self.like(x, (count, *margins.sum(axis=1) + sizes, channels))
        batches = self.like(x, (count * block.prod(), *padded.shape[1:-1] // block, channels))
        # Left to pad by itself, TFLite Micro's operator takes a value that it never set.
        self.op("PAD", [x, self.constant([[0, 0], *margins.tolist(), [0, 0]])], padded)
        self.op("SPACE_TO_BATCH_ND", [padded, operands[0], self.constant((0 * margins).tolist())], batches)
        return self.op("BATCH_TO_SPACE_ND", [batches, *operands], self.like(x, x.shape))

    def concatenate(self, x):
        axis = self.axis(len(x.shape))
        others = [self.peer(x, _with(x.shape, axis, self.between(1, 8))) for _ in range(self.between(0, 3))]
        parts = [x, *others, *[x] * self.chance(0.2)]
        parts = [parts[position] for position in self.rng.permutation(len(parts))]
        y = self.like(x, _with(x.shape, axis, sum(part.shape[axis] for part in parts)))
        return self.op("CONCATENATION", parts, y, axis=axis)

    def one_of(self, parts):
        kept = self.pick(*parts)
        self.extras += [part for part in parts if part != kept and self.chance(0.7)]
        return kept

    def split(self, x):
        axis = self.axis(len(x.shape))
        count = self.pick(*(count for count in range(1, 6) if x.shape[axis] % count == 0))
        parts = [self.like(x, _with(x.shape, axis, x.shape[axis] // count)) for _ in range(count)]
        return self.one_of(self.op("SPLIT", [self.constant(axis), x], parts, num_splits=count))

    def split_v(self, x):
        axis = self.axis(len(x.shape))
        sizes = np.diff(sorted({0, x.shape[axis], *self.rng.integers(0, x.shape[axis], 3).tolist()})).tolist()
        parts = [self.like(x, _with(x.shape, axis, size)) for size in sizes]
        inputs = [x, self.constant([*sizes[:-1], self.pick(-1, sizes[-1])]), self.constant(axis)]
        return self.one_of(self.op("SPLIT_V", inputs, parts, num_splits=len(parts)))

    def pack(self, x):
        x = self.ranked(x, min(3, len(x.shape)))
        parts = [x, *(self.peer(x, x.shape) for _ in range(self.between(0, 2)))][:: self.pick(1, -1)]
        axis = self.axis(len(x.shape) + 1)
        y = self.like(x, np.stack([np.empty(x.shape)] * len(parts), axis).shape)
        return self.op("PACK", parts, y, axis=axis, values_count=len(parts))

    def unpack(self, x):
        x = self.ranked(x, max(2, len(x.shape)))
        axis = self.pick(*(axis for axis, length in enumerate(x.shape) if length <= max(6, min(x.shape))))
        parts = [self.like(x, np.delete(x.shape, axis)) for _ in range(x.shape[axis])]
        return self.one_of(self.op("UNPACK", [x], parts, axis=axis - self.pick(0, len(x.shape)), num=len(parts)))

    def slice(self, x):
        begin = [self.pick(0, self.between(0, length // 2)) for length in x.shape]
        rest = np.subtract(x.shape, begin)
        shape = [self.pick(length, length, self.between(1, length)) for length in rest.tolist()]
        size = [self.pick(-1, length) if length == left else length for length, left in zip(shape, rest, strict=True)]
        return self.op("SLICE", [x, self.constant(begin), self.constant(size)], self.like(x, shape))

    def strided_slice(self, x):
        shape, bounds, masks = [], [], {"begin_mask": 0, "end_mask": 0, "shrink_axis_mask": 0}
        for axis, length in enumerate(x.shape):
            if axis < len(x.shape) - 1 and self.chance(0.15):
                position = self.axis(length)
                bounds.append((position, position + 1, 1))
                masks["shrink_axis_mask"] |= 1 << axis
                continue
            taken = ()
            while not taken:
                begin, end = (self.pick(None, self.between(-length - 2, length + 2)) for _ in range(2))
                stride = self.pick(1, 1, 1, 1, 2, 3, -1, -2)
                taken = range(length)[begin:end:stride]
            masks["begin_mask"] |= (begin is None) << axis
            masks["end_mask"] |= (end is None) << axis
            bounds.append((begin or 0, end or 0, stride))
            shape.append(len(taken))
        inputs = [x, *(self.constant(column) for column in zip(*bounds, strict=True))]
        return self.op("STRIDED_SLICE", inputs, self.like(x, shape), **masks)

    def remember(self, x):
        """As a streaming wake-word model does: x joins the rows that a variable kept from earlier invocations."""
        axis = self.pick(min(1, len(x.shape) - 1), self.between(0, len(x.shape) - 1))
        shape = _with(x.shape, axis, self.between(1, 6))
        name = {"shared_name": f"history{x.index}", "container": ""}
        if self.initialiser is None:
            self.initialiser = self.subgraph()
            self.op("CALL_ONCE", [], [], init_subgraph_index=1)
        first = self.initialiser
        start = self.values(shape, x.dtype) if self.chance(0.5) else np.full(shape, x.zero_point, x.dtype)
        handle = first.op("VAR_HANDLE", [], first.tensor((), "resource"), **name)
        first.op("ASSIGN_VARIABLE", [handle, first.constant(start, x.scale, x.zero_point)], [])
        handle = self.op("VAR_HANDLE", [], self.tensor((), "resource"), **name)
        old = self.op("READ_VARIABLE", [handle], self.like(x, shape))
        joined = self.like(x, _with(shape, axis, shape[axis] + x.shape[axis]))
        self.op("CONCATENATION", [old, x], joined, axis=axis)
        begin = _with((0,) * len(shape), axis, x.shape[axis])
        new = self.op("SLICE", [joined, self.constant(begin), self.constant(shape)], self.like(x, shape))
        self.op("ASSIGN_VARIABLE", [handle, new], [])
        if self.chance(0.3):  # The value that was read must outlive the assignment.
            self.extras.append(old)
        return joined

    def residual(self, x):
        y = x
        for _ in range(self.between(1, 2)):
            kind, size = self.pick("CONV_2D", "DEPTHWISE_CONV_2D"), self.pick(1, 3, 3, 5)
            depth, result = x.shape[3], self.rescaled(x)
            shape, axis = ((depth, size, size, depth), 0) if kind == "CONV_2D" else ((1, size, size, depth), 3)
            options = {"depth_multiplier": 1} if axis else {}
            inputs = [y, *self.weights(y, result.scale, shape, axis, True)]
            y = self.op(kind, inputs, result, padding="SAME", stride_h=1, stride_w=1, **options)
        return self.binary(self.pick("ADD", "ADD", "SUB", "MUL"), x, y)

    def excite(self, x):
        mean = self.op("MEAN", [x, self.constant([1, 2])], self.like(x, (1, 1, 1, x.shape[3])), keep_dims=True)
        return self.binary("MUL", x, self.unary("LOGISTIC", mean))


def _with(shape, axis, length):
    shape = list(shape)
    shape[axis] = length
    return tuple(shape)


def _of_kind(method, *kinds):
    return {kind: lambda model, x, kind=kind: method(model, kind, x) for kind in kinds}


LAYERS = {
    "CONV_2D": RandomModel.conv,
    "DEPTHWISE_CONV_2D": RandomModel.depthwise,
    "FULLY_CONNECTED": RandomModel.dense,
    **_of_kind(RandomModel.pool, "AVERAGE_POOL_2D", "MAX_POOL_2D"),
    **_of_kind(RandomModel.reduce, "MEAN", "REDUCE_MAX"),
    **_of_kind(RandomModel.binary, "ADD", "SUB", "MUL"),
    **_of_kind(RandomModel.unary, "RELU", "RELU6", "LEAKY_RELU", "HARD_SWISH", "LOGISTIC", "TANH"),
    "SOFTMAX": RandomModel.softmax,
    "RSQRT": RandomModel.spread,
    "QUANTIZE": RandomModel.convert,
    "RESHAPE": RandomModel.reshape,
    "SHAPE": RandomModel.flatten_free_batch,
    "SQUEEZE": RandomModel.expand_and_squeeze,
    "TRANSPOSE": RandomModel.transpose,
    "PAD": RandomModel.pad,
    "FILL": RandomModel.fill,
    "SPACE_TO_BATCH_ND": RandomModel.interleave,
    "CONCATENATION": RandomModel.concatenate,
    "SPLIT": RandomModel.split,
    "SPLIT_V": RandomModel.split_v,
    "PACK": RandomModel.pack,
    "UNPACK": RandomModel.unpack,
    "SLICE": RandomModel.slice,
    "STRIDED_SLICE": RandomModel.strided_slice,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": RandomModel.lstm,
    "READ_VARIABLE": RandomModel.remember,
}
LEFT_OUT = {
    "int16": {"REDUCE_MAX", "HARD_SWISH", "RSQRT", "FILL", "SPACE_TO_BATCH_ND"}
}  # One engine or the other lacks these.


def kinds(dtype):
    return [kind for kind in LAYERS if kind not in LEFT_OUT.get(dtype, ())]


def random_values(rng, shape, dtype):
    """Mostly noise; sometimes only the extremes, or one value throughout."""
    if np.dtype(dtype).kind == "f":
        return (rng.integers(-64, 65, shape) / 8 if rng.random() < 0.2 else rng.normal(0, 2, shape)).astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    style = rng.random()
    if style < 0.2:
        return np.asarray(
            rng.choice([low, high], shape) if style < 0.12 else np.full(shape, rng.choice([low, high]))
        ).astype(dtype)
    return np.asarray(rng.integers(low, high + 1, shape)).astype(dtype)


def harsh_inputs(graph, count, seed=0):
    """An array for each input of the graph, with a leading axis for `count` invocations."""
    rng = np.random.default_rng(seed)
    return [np.stack([random_values(rng, x.shape, x.dtype) for _ in range(count)]) for x in graph.inputs]


def side_by_side(layers, dtype, seed):
    """Unconnected layers in one model, so that one build tests them all, each on inputs that span their range."""
    model = RandomModel(seed, dtype)
    outputs = []
    for kind in layers:
        model.ties = model.chance(0.25)
        outputs.append(LAYERS[kind](model, model.source(model.shape(4 if kind.endswith("_2D") else None))))
    return model.finish(*outputs)


def tangle(dtype, seed, length=20):
    """Layers of every kind. Most read the newest tensor and some an older one, so lifetimes overlap."""
    model = RandomModel(seed, dtype)
    tensors = [model.source(model.shape(4))]
    for _ in range(length):
        x = tensors[-1]
        if model.chance(0.25) or not 8 <= math.prod(x.shape) <= 6000 or not 1e-6 < (x.scale or 1) < 100:
            model.extras.append(x)
            x = model.pick(
                tensors[0], *(x for x in tensors if math.prod(x.shape) <= 6000 and 1e-6 < (x.scale or 1) < 100)
            )
        twins = [
            other for other in tensors if other.shape == x.shape and 0.01 < (other.scale or 1) / (x.scale or 1) < 100
        ]
        if model.chance(0.15):
            tensors.append(model.binary(model.pick("ADD", "SUB", "MUL"), x, model.pick(*twins)))
        else:
            tensors.append(LAYERS[model.pick(*kinds(dtype))](model, x))
    return model.finish(tensors[-1])


def image_network(dtype, seed):
    """A chain with residual branches, large enough that streaming rows and working in place pay."""
    model = RandomModel(seed, dtype)
    x = model.source((1, model.between(17, 48), model.pick(1, model.between(5, 24), 16), model.pick(1, 1, 3, 4, 8)))
    common = [LAYERS[kind] for kind in ("CONV_2D", "DEPTHWISE_CONV_2D")] * 3 + [RandomModel.residual] * 2
    rare = ("MAX_POOL_2D", "MAX_POOL_2D", "AVERAGE_POOL_2D", "PAD", "LEAKY_RELU", "RELU6", "QUANTIZE", "ADD", "MUL")
    x = model.conv(x)
    for _ in range(model.between(2, 7)):
        if x.shape[0] == 1 and math.prod(x.shape) < 30_000 and 1e-6 < (x.scale or 1) < 100:
            x = model.pick(*common, *common, *(LAYERS[kind] for kind in rare), RandomModel.excite)(model, x)
        if model.chance(0.05):
            model.extras.append(x)
    ending = model.pick("flatten", "mean", "image")
    if ending == "mean":
        x = model.op("MEAN", [x, model.constant([1, 2])], model.rescaled(x, (x.shape[0], x.shape[3])))
    if ending != "image":
        x = model.softmax(model.dense(model.reshape(x, (x.shape[0], math.prod(x.shape[1:])))))
    return model.finish(x)
