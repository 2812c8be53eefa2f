"""The classical inequalities that the prover reaches for by itself, each proved from the axioms."""

from .lemmas import lemma

CHAPTER, ORDER, TOPIC = "lemmas", 2, "Products, squares and logarithms"

square_nonnegative = lemma("A square is not negative", "q**2 >= 0", "Each inequality between squares comes from this.")
product_nonnegative = lemma(
    "A product of factors that are not negative", "q*q2 >= 0", "This multiplies two inequalities.", "q >= 0", "q2 >= 0"
)
abs_product = lemma("The size of a product", "abs(q*q2) == abs(q)*abs(q2)", "The signs do not matter.")
abs_square = lemma("A square ignores the sign", "abs(q)**2 == q**2", "So a bound on a square is one on the size.")
square_monotone = lemma(
    "Squaring keeps the order of sizes", "q**2 <= q2**2", "So any bound in a norm may be squared.", "-q2 <= q <= q2"
)
square_norm = lemma(
    "No square exceeds the squared norm",
    "q**2 <= norm(q)**2",
    "So no weighted Euclidean norm exceeds the sup norm.",
    hints=["square-monotone: q2 = norm(q)"],
)
holder = lemma(
    "Hölder's inequality",
    "-sum(abs(v))*norm(u) <= dot(v, u) <= sum(abs(v))*norm(u)",
    "The sum of sizes is the norm that is dual to the sup norm.",
    hints=["abs-product: q = v; q2 = u"],
)
holder_span = lemma(
    "Hölder's inequality for a difference of distributions",
    "-sum(abs(v))*span(u)/2 <= dot(v, u) <= sum(abs(v))*span(u)/2",
    "Weights that sum to 0 ignore a constant, so the vector may be centred first.",
    "sum(v) == 0",
    hints=[
        f"product-nonnegative: q = abs(v) {sign} v; q2 = {gap}" for sign in "+-" for gap in ("max(u) - u", "u - min(u)")
    ],
)
euclidean_norm = lemma(
    "The Euclidean norm and the sup norm",
    "norm(v)**2 <= dot(v, v) <= S*norm(v)**2",
    "They differ by a factor of at most √S.",
    hints=["axiom-summand: v = v**2", "square-norm: q = v"],
)
cauchy_schwarz = lemma(
    "The Cauchy–Schwarz inequality",
    "dot(v, u)**2 <= dot(v, v)*dot(u, u)",
    "No combination of two vectors has a negative squared length.",
    hints=[
        f"axiom-summand: v = ({x})**2" for x in ("v", "dot(u, u)*v - dot(v, u)*u", "dot(v, u)*v - (dot(v, v) + 1)*u")
    ],
)
jensen_square = lemma(
    "Jensen's inequality for the square",
    "dot(mu, v)**2 <= dot(mu, v**2)",
    "A variance over states is not negative.",
    hints=["square-nonnegative: q = v - dot(mu, v)"],
)
jensen_square_actions = lemma(
    "Jensen's inequality for the square, over actions",
    "mean(q, pi)**2 <= mean(q**2, pi)",
    "A variance over actions is not negative.",
    hints=["square-nonnegative: q = q - mean(q, pi)"],
)
variance_range = lemma(
    "The variance of the next value is at most a quarter of the squared span",
    "P(v**2) - P(v)**2 <= span(v)**2/4",
    "The worst case is an even chance of the best and the worst state.",
    hints=[
        "square-nonnegative: q = P(v) - (max(v) + min(v))/2",
        "product-nonnegative: q = max(v) - v; q2 = v - min(v)",
    ],
)

exp_zero = lemma("The exponential of 0", "exp(0) == 1", "It is its own square.", hints=["axiom-exp-sum: q = 0; q2 = 0"])
exp_positive = lemma(
    "An exponential is positive",
    "exp(q) > 0",
    "So an inequality may be multiplied or divided by it.",
    hints=["axiom-exp-sum: q2 = -q"],
)
exp_tangent = lemma(
    "The exponential lies above its tangents",
    "exp(q) >= exp(q2)*(1 + q - q2)",
    "So it is increasing and convex. The tangent at a mean gives Jensen's inequality.",
    hints=["axiom-exp-sum: q = q - q2"],
)
exp_monotone = lemma("The exponential keeps order", "exp(q) <= exp(q2)", "Its tangents all rise.", "q <= q2")
log_tangent = lemma(
    "The logarithm lies below its tangents",
    "q2*(log(q) - log(q2)) <= q - q2",
    "So it is increasing and concave.",
    hints=["exp-tangent: q = log(q); q2 = log(q2)", "axiom-log", "axiom-log: q = q2"],
)
log_monotone = lemma("The logarithm keeps order", "log(q) <= log(q2)", "Its tangents all rise.", "q <= q2")
log_exp = lemma(
    "The logarithm undoes the exponential",
    "log(exp(q)) == q",
    "No two numbers have the same exponential.",
    hints=["axiom-log: q = exp(q)"],
)
log_one = lemma(
    "The logarithm of 1", "log(1) == 0", "The tangent there is x − 1.", hints=["axiom-log: q = 1", "axiom-exp: q = 0"]
)
log_product = lemma(
    "The logarithm of a product",
    "log(q*q2) == log(q) + log(q2)",
    "Both sides have the same exponential.",
    hints=["axiom-log: q = q*q2", "axiom-log", "axiom-log: q = q2", "axiom-exp-sum: q = log(q); q2 = log(q2)"],
)
log_quotient = lemma(
    "The logarithm of a quotient",
    "log(q/q2) == log(q) - log(q2)",
    "So log(1/ε) is −log ε.",
    hints=["log-product: q = q/q2"],
)
log_power = lemma(
    "The logarithm of a power",
    "log(c**k) == k*log(c)",
    "It turns an accuracy into a number of sweeps.",
    "c > 0",
    hints=["log-product: q = c**k; q2 = c", "log-one"],
)
power_harmonic = lemma(
    "Powers of a fraction fall at least as 1/k does",
    "alpha**k*(1 + k*(1 - alpha)) <= 1",
    "So 1/(1 − γ) sweeps at least halve an error.",
)
power_exp = lemma(
    "Powers of a fraction fall exponentially",
    "alpha**k <= exp(-k*(1 - alpha))",
    "So 1/(1 − γ) sweeps divide an error by at least e.",
    hints=["axiom-exp-sum: q = -k*(1 - alpha); q2 = alpha - 1"],
)
