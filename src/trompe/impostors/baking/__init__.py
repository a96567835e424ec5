"""From a model to atlases: framing the views, photographing them and tidying the result."""
