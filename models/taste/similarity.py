from functools import cache


class S:
    def project(self, v):
        return v


@cache
def shipped_similarity():
    return S()
