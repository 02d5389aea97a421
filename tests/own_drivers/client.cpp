// An SCR client that takes `port:N` and `speed:KMH`, as the competition's C++ clients do.
#include <arpa/inet.h>
#include <sys/socket.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

int main(int count, char **words) {
    std::map<std::string, double> options = {{"port", 3001}, {"speed", 80}};
    for (std::string word : std::vector<std::string>(words + 1, words + count))
        options[word.substr(0, word.find(':'))] = std::stod(word.substr(word.find(':') + 1));
    sockaddr_in server = {AF_INET, htons(options["port"]), {htonl(INADDR_LOOPBACK)}};
    int link = socket(AF_INET, SOCK_DGRAM, 0);
    connect(link, reinterpret_cast<sockaddr *>(&server), sizeof server);
    auto say = [&](const std::string &text) { send(link, text.c_str(), text.size() + 1, 0); };
    say("SCR(init -90 -75 -60 -45 -30 -20 -15 -10 -5 0 5 10 15 20 30 45 60 75 90)");
    for (char buffer[1001] = {}; recv(link, buffer, 1000, 0) > 0;) {
        std::string text = buffer;
        if (text == "***shutdown***") return 0;
        if (text[0] != '(') continue;
        auto read = [&](const std::string &name, int index = 0) {
            std::istringstream numbers(text.substr(text.find("(" + name + " ") + name.size() + 1));
            double value = 0;
            while (index-- >= 0) numbers >> value;
            return value;
        };
        double speed = read("speedX"), wanted = std::min(options["speed"], 30 + 1.2 * read("track", 9));
        std::ostringstream action;
        action << "(accel " << (speed < wanted) * 0.6 << ")(brake " << (speed > wanted + 5) * 0.3
               << ")(gear " << 1 + int(std::max(speed, 0.0) / 55) << ")(steer "
               << 3 * read("angle") - 0.4 * (read("trackPos") - 0.3) << ")(focus 360)";
        say(action.str());
    }
}
