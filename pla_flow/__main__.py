from pla_flow.cli import main

if __name__ == "__main__":
    main()
