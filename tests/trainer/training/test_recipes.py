import pytest

from trainer.training.recipes import CPU


@pytest.mark.parametrize(("views", "epochs"), [(100, 8), (1833, 7), (12_799, 1), (28_000, 1)])
def test_a_small_set_gets_more_epochs_and_a_large_one_does_not(views, epochs):
    for config in (CPU.convnext, CPU.vit):
        assert CPU.sized_for(config, views).epochs == epochs
