"""Train a small transformer to reverse sequences of digits. One compiled graph does a whole step."""

import numpy as np

import netwright as nw
from netwright import ops, training

DIGITS, LENGTH, WIDTH, HEADS = 10, 6, 32, 2
rng = np.random.default_rng(0)


def weight(name, *shape, scale):
    return ops.constant(scale * rng.standard_normal(shape), "f32", name=name)


def dense(name, x, width):
    matrix = weight(f"{name}.weight", x.shape[-1], width, scale=x.shape[-1] ** -0.5)
    return x @ matrix + weight(f"{name}.bias", width, scale=0)


def norm(name, x):
    gamma, beta = ops.constant(np.ones(WIDTH), "f32", name=f"{name}.gamma"), weight(f"{name}.beta", WIDTH, scale=0)
    return ops.layer_norm(x, gamma, beta, begin_norm_axis=-1, begin_params_axis=-1)[0]


def attention(x):
    def heads(name):
        split = ops.reshape(dense(name, x, WIDTH), shape=[*x.shape[:2], HEADS, WIDTH // HEADS])
        return ops.transpose(split, perm=[0, 2, 1, 3])

    mixed = ops.attention(heads("query"), heads("key"), heads("value"), scale=(WIDTH // HEADS) ** -0.5)
    return dense("mix", ops.reshape(ops.transpose(mixed, perm=[0, 2, 1, 3]), shape=x.shape), WIDTH)


def transformer(digits):
    x = ops.gather(weight("embedding", DIGITS, WIDTH, scale=1), digits) + weight("position", LENGTH, WIDTH, scale=1)
    x = x + attention(norm("first", x))
    x = x + dense("down", ops.gelu(dense("up", norm("second", x), 2 * WIDTH)), WIDTH)
    return {"logits": dense("head", norm("last", x), DIGITS)}


sequences = nw.tensor("i64", "batch", LENGTH)
model = nw.trace(transformer, sequences)
with_loss = training.with_loss(model, lambda t: training.cross_entropy(t["logits"], t["labels"]), {"labels": sequences})
trainer = training.Trainer(with_loss, training.adam(), learning_rate=0.01)

for step in range(1, 151):
    digits = rng.integers(DIGITS, size=(32, LENGTH))
    loss = trainer.run({"digits": digits, "labels": digits[:, ::-1]})["loss"]
    if step == 1 or step % 25 == 0:
        print(f"step {step:3}: loss {loss:.3f}")

trained = nw.compile(training.with_weights(model, trainer.weights()))
digits = rng.integers(DIGITS, size=(200, LENGTH))
answers = trained.run({"digits": digits})["logits"].argmax(-1)
print(f"right on new sequences: {(answers == digits[:, ::-1]).all(-1).mean():.0%}")
