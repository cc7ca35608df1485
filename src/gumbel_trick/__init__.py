"""The Gumbel trick for PyTorch."""

from .argmax import gumbel_max
from .binary import gumbel_sigmoid
from .concrete import log_concrete_log_prob
from .diagnostics.checker import Verdict, check_sampler
from .diagnostics.comparison import EstimatorReport, EstimatorRow, compare_estimators
from .diagnostics.enumeration import exact_gradient
from .diagnostics.estimates import gradient_estimates
from .divergence import categorical_kl
from .extremes import simulate_school
from .fitting import GumbelFit, fit_gumbel
from .gumbel import gumbel_cdf, gumbel_log_pdf, gumbel_pdf
from .keyed_noise import sample_keyed_gumbel
from .layer import GumbelSoftmax
from .log_sample import log_gumbel_softmax
from .permutations import gumbel_sinkhorn
from .plackett_luce import top_k_log_prob
from .posterior import sample_posterior_gumbel
from .rao import gumbel_rao
from .sampling import inverse_gumbel_cdf, sample_gumbel
from .score_function import reinforce
from .second_order import reinmax
from .surrogate import straight_through
from .temperature import gumbel_softmax, gumbel_softmax_sampling
from .top_k import gumbel_top_k, relaxed_top_k
from .watermark import Watermark, WatermarkResult

__all__ = [
    "EstimatorReport",
    "EstimatorRow",
    "GumbelFit",
    "GumbelSoftmax",
    "Verdict",
    "Watermark",
    "WatermarkResult",
    "categorical_kl",
    "check_sampler",
    "compare_estimators",
    "exact_gradient",
    "fit_gumbel",
    "gradient_estimates",
    "gumbel_cdf",
    "gumbel_log_pdf",
    "gumbel_max",
    "gumbel_pdf",
    "gumbel_rao",
    "gumbel_sigmoid",
    "gumbel_sinkhorn",
    "gumbel_softmax",
    "gumbel_softmax_sampling",
    "gumbel_top_k",
    "inverse_gumbel_cdf",
    "log_concrete_log_prob",
    "log_gumbel_softmax",
    "reinforce",
    "reinmax",
    "relaxed_top_k",
    "sample_gumbel",
    "sample_keyed_gumbel",
    "sample_posterior_gumbel",
    "simulate_school",
    "straight_through",
    "top_k_log_prob",
]
