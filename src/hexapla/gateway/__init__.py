"""The HTTP gateway and the review pages. All but `launch` needs the extra 'serve' to be imported."""
