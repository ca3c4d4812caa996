"""`report`: one document that says what a tree is, where its rows came from, and how well it predicts them."""
