greeting: hello
spare: true
