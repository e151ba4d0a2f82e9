// Poisson traffic over fixed routes, on the 802.15.4 model of ns-3.
//
// Input: nodes, seconds, readings a second, frame bytes and seed. Then x, y and parent for each
// node, and x and y for the sink. Output: readings, deliveries, summed latency and data frames.
#include <ns3/core-module.h>
#include <ns3/lr-wpan-module.h>
#include <ns3/mobility-module.h>
#include <ns3/propagation-module.h>
#include <ns3/single-model-spectrum-channel.h>
#include <ns3/spectrum-value.h>

#include <deque>
#include <iostream>
#include <vector>

using namespace ns3;

const unsigned QUEUE_PACKETS = 8, ATTEMPTS = 4, HEADER_BYTES = 11, CHANNEL = 11;
// The energy threshold of ns-3 is fixed at -96.58 dBm. Lowering all else puts it at -77 dBm.
const double SHIFT_DB = -19.58, NOISE_DBM = -95, LOSS_AT_1M_DB = 40, EXPONENT = 3;

struct Sensor {
    Ptr<LrWpanNetDevice> device;
    unsigned parent = 0, failures = 0;
    bool handed_over = false;
    std::deque<Time> queue;  // when each packet was read
};

std::vector<Sensor> sensors;  // the last is the sink
Ptr<ExponentialRandomVariable> gaps;
unsigned frame_bytes;
long readings = 0, deliveries = 0, data_frames = 0;
double latency_s = 0;

Mac16Address address_of(unsigned i) {
    const uint8_t bytes[] = {uint8_t((i + 1) >> 8), uint8_t(i + 1)};
    Mac16Address address;
    address.CopyFrom(bytes);
    return address;
}

void attempt(unsigned i) {
    McpsDataRequestParams request;
    request.m_dstAddr = address_of(sensors[i].parent);
    request.m_txOptions = TX_OPTION_ACK;
    sensors[i].device->GetMac()->McpsDataRequest(request, Create<Packet>(frame_bytes - HEADER_BYTES));
}

void enqueue(unsigned i, Time born) {
    if (sensors[i].queue.size() == QUEUE_PACKETS) return;
    sensors[i].queue.push_back(born);
    if (sensors[i].queue.size() == 1) Simulator::ScheduleNow(attempt, i);
}

// Attempts are counted here, so that a failed channel access is one of them.
void confirm(unsigned i, McpsDataConfirmParams result) {
    Sensor& sensor = sensors[i];
    if (result.m_status == IEEE_802_15_4_SUCCESS || ++sensor.failures == ATTEMPTS) {
        sensor.queue.pop_front();
        sensor.failures = 0;
        sensor.handed_over = false;
    }
    if (!sensor.queue.empty()) Simulator::ScheduleNow(attempt, i);
}

void receive(unsigned i, McpsDataIndicationParams frame, Ptr<Packet>) {
    uint8_t bytes[2];
    frame.m_srcAddr.CopyTo(bytes);
    Sensor& sender = sensors[(bytes[0] << 8 | bytes[1]) - 1];
    if (sender.handed_over) return;
    sender.handed_over = true;
    if (i + 1 < sensors.size()) return enqueue(i, sender.queue.front());
    deliveries += 1;
    latency_s += (Simulator::Now() - sender.queue.front()).GetSeconds();
}

void take_reading(unsigned i) {
    readings += 1;
    enqueue(i, Simulator::Now());
    Simulator::Schedule(Seconds(gaps->GetValue()), take_reading, i);
}

void count_frame(Ptr<const Packet> frame) { data_frames += frame->GetSize() == frame_bytes; }

// A density of the given shape, whose power within the channel is as given.
Ptr<SpectrumValue> scaled(Ptr<SpectrumValue> density, double dbm) {
    *density *= std::pow(10, dbm / 10 - 3) / LrWpanSpectrumValueHelper::TotalAvgPower(density, CHANNEL);
    return density;
}

int main() {
    unsigned n_nodes, seed;
    double seconds, readings_per_s;
    std::cin >> n_nodes >> seconds >> readings_per_s >> frame_bytes >> seed;
    RngSeedManager::SetRun(seed + 1);
    gaps = CreateObjectWithAttributes<ExponentialRandomVariable>("Mean", DoubleValue(1 / readings_per_s));
    auto loss = CreateObject<LogDistancePropagationLossModel>();
    loss->SetPathLossExponent(EXPONENT);
    loss->SetReference(1, LOSS_AT_1M_DB);
    auto channel = CreateObject<SingleModelSpectrumChannel>();
    channel->AddPropagationLossModel(loss);
    LrWpanSpectrumValueHelper shapes;
    sensors.resize(n_nodes + 1);
    for (unsigned i = 0; i <= n_nodes; i++) {
        double x_m, y_m;
        std::cin >> x_m >> y_m;
        if (i < n_nodes) std::cin >> sensors[i].parent;
        auto place = CreateObject<ConstantPositionMobilityModel>();
        place->SetPosition(Vector(x_m, y_m, 0));
        auto device = sensors[i].device = CreateObject<LrWpanNetDevice>();
        device->SetAddress(address_of(i));
        device->SetChannel(channel);
        CreateObject<Node>()->AddDevice(device);
        auto phy = device->GetPhy();
        phy->SetMobility(place);
        phy->SetTxPowerSpectralDensity(scaled(shapes.CreateTxPowerSpectralDensity(0, CHANNEL), SHIFT_DB));
        phy->SetNoisePowerSpectralDensity(scaled(shapes.CreateNoisePowerSpectralDensity(CHANNEL), NOISE_DBM + SHIFT_DB));
        phy->TraceConnectWithoutContext("PhyTxBegin", MakeCallback(count_frame));
        device->GetMac()->SetMacMaxFrameRetries(0);
        device->GetMac()->SetMcpsDataConfirmCallback(MakeBoundCallback(confirm, i));
        device->GetMac()->SetMcpsDataIndicationCallback(MakeBoundCallback(receive, i));
        if (i < n_nodes) Simulator::Schedule(Seconds(gaps->GetValue()), take_reading, i);
    }
    Simulator::Stop(Seconds(seconds));
    Simulator::Run();
    std::cout << readings << " " << deliveries << " " << latency_s << " " << data_frames << "\n";
    Simulator::Destroy();
}
