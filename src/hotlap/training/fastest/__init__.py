"""The method `fastest`: a racing line, its speeds, its controller and the car's setup."""
