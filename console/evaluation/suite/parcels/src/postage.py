from scales import grams


def cents(weight):
    extra = max(grams(weight) - 2000, 0)
    return 400 + 150 * (extra // 1000)
