"""Commands that use every flag of release 95aafef.

`made.tar.xz` holds what that release wrote when they were run in a copy of this folder, and `trials.csv`,
which is made up. Never make it again with later code.
"""

READING = "--column outcome_1=win --column subject=who --column interval=gap --reset-on half"
READING += " --recode choice:left=0 --recode choice:right=1 --priors priors.yaml --seed 5"

COMMANDS = {
    "run": "run tables claims.csv robustness.csv blocks/figures/figure_10.png --config every_key.yaml"
    " --cores 2 --out run -- --keep-going",
    "fit": f"fit trials.csv --out fit {READING} --model rw --model hgf --response bet"
    " --response bet_additive+lapse+bias --held-out 0.2 --starts 2 --draws 200",
    "pooled": f"fit trials.csv --out pooled {READING} --model rw --hierarchical --held-out 0",
    "recover": f"recover trials.csv --out recover {READING} --model rw --model hgf --response bet"
    " --subjects 10 --population population.yaml --starts 2",
    "simulate": f"simulate trials.csv --out simulate/trials.csv {READING} --model ghbf --response bet+bias"
    " --subjects 4",
}
